"""Files and document collections."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "contents",
        sa.Column("digest", sa.Text(), primary_key=True, comment="Of the type and the bytes"),
        sa.Column("pages", sa.JSON(), comment="The text, once it has been read"),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "files",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), sa.ForeignKey("contents.digest"), nullable=False),
        sa.Column("used", sa.Double(), nullable=False, comment="When it was stored, or last attached"),
    )
    op.create_index("files_by_digest", "files", ["digest"])
    op.create_table(
        "collections",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("stamp", sa.Text(), nullable=False, comment="Changes whenever its documents or their vectors do"),
    )
    op.create_table(
        "documents",
        sa.Column("file", sa.Text(), sa.ForeignKey("files.id"), primary_key=True),
        sa.Column("collection", sa.Text(), sa.ForeignKey("collections.name", ondelete="CASCADE"), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("pages", sa.Integer(), nullable=False),
        sa.Column("scans", sa.Integer(), nullable=False, comment="Pages that are pictures with no text"),
        sa.Column("english", sa.Integer(), nullable=False),
        sa.Column("passages", sa.JSON(), nullable=False),
        sa.Column("words", sa.LargeBinary(), nullable=False),
    )
    op.create_index("documents_by_name", "documents", ["collection", "name"], unique=True)
    op.create_table(
        "vectors",
        sa.Column("file", sa.Text(), sa.ForeignKey("documents.file", ondelete="CASCADE"), primary_key=True),
        sa.Column("model", sa.Text(), primary_key=True),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
