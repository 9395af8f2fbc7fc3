"""Versions of flows, and their unfinished texts."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "versions",
        sa.Column("flow", sa.Text(), sa.ForeignKey("flows.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False, comment="Why it was kept; empty at the end of a burst of work"),
        sa.Column("saved", sa.Double(), nullable=False, comment="When the flow came to be like this"),
        sa.Column("kept", sa.Double(), nullable=False),
        sa.Column("steps", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column(
            "base",
            sa.Integer(),
            nullable=False,
            comment="The whole copy that it differs from; its own number if it is one",
        ),
        sa.Column("content", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "drafts",
        sa.Column("flow", sa.Text(), sa.ForeignKey("flows.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("base", sa.JSON(), nullable=False, comment="The document that the text started from"),
    )
