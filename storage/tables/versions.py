"""The tables of a flow's earlier versions, and of its unfinished text."""

from sqlalchemy import JSON, Column, Double, ForeignKey, Integer, LargeBinary, Table, Text

from storage.tables.core import metadata

versions = Table(
    "versions",
    metadata,
    Column("flow", Text, ForeignKey("flows.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False),
    Column("reason", Text, nullable=False, comment="Why it was kept; empty at the end of a burst of work"),
    Column("saved", Double, nullable=False, comment="When the flow came to be like this"),
    Column("kept", Double, nullable=False),
    Column("steps", Integer, nullable=False),
    Column("digest", Text, nullable=False),
    Column("base", Integer, nullable=False, comment="The whole copy that it differs from; its own number if it is one"),
    Column("content", LargeBinary, nullable=False),
)

drafts = Table(
    "drafts",
    metadata,
    Column("flow", Text, ForeignKey("flows.id", ondelete="CASCADE"), primary_key=True),
    Column("text", Text, nullable=False),
    Column("base", JSON, nullable=False, comment="The document that the text started from"),
)
