"""The tables of files and of document collections."""

from sqlalchemy import JSON, Column, Double, ForeignKey, Index, Integer, LargeBinary, Table, Text

from storage.tables.core import metadata

contents = Table(
    "contents",
    metadata,
    Column("digest", Text, primary_key=True, comment="Of the type and the bytes"),
    Column("pages", JSON(none_as_null=True), comment="The text, once it has been read"),
    Column("data", LargeBinary, nullable=False),
)

files = Table(
    "files",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("type", Text, nullable=False),
    Column("size", Integer, nullable=False),
    Column("digest", Text, ForeignKey("contents.digest"), nullable=False),
    Column("used", Double, nullable=False, comment="When it was stored, or last attached"),
    Index("files_by_digest", "digest"),
)

collections = Table(
    "collections",
    metadata,
    Column("name", Text, primary_key=True),
    Column("stamp", Text, nullable=False, comment="Changes whenever its documents or their vectors do"),
)

documents = Table(
    "documents",
    metadata,
    Column("file", Text, ForeignKey("files.id"), primary_key=True),
    Column("collection", Text, ForeignKey("collections.name", ondelete="CASCADE"), nullable=False),
    Column("name", Text, nullable=False),
    Column("pages", Integer, nullable=False),
    Column("scans", Integer, nullable=False, comment="Pages that are pictures with no text"),
    Column("english", Integer, nullable=False),
    Column("passages", JSON, nullable=False),
    Column("words", LargeBinary, nullable=False),
    Index("documents_by_name", "collection", "name", unique=True),
)

vectors = Table(
    "vectors",
    metadata,
    Column("file", Text, ForeignKey("documents.file", ondelete="CASCADE"), primary_key=True),
    Column("model", Text, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)
