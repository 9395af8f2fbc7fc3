"""Test sets and their results."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "cases",
        sa.Column("flow", sa.Text(), sa.ForeignKey("flows.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("id", sa.BigInteger(), primary_key=True, autoincrement=False, comment="Also its place in the table"),
        sa.Column("cells", sa.JSON(), nullable=False),
    )
    op.create_table(
        "trials",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("flow", sa.Text(), sa.ForeignKey("flows.id", ondelete="CASCADE"), comment="Empty if it is not saved"),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("snapshot", sa.Text(), sa.ForeignKey("snapshots.digest"), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("started", sa.Double(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("total", sa.Integer(), nullable=False),
        sa.Column("finished", sa.Integer(), nullable=False),
        sa.Column("passed", sa.Integer(), nullable=False),
        sa.Column("error", sa.Text()),
    )
    op.create_index("trials_by_flow", "trials", ["flow", "started"])
    op.create_table(
        "verdicts",
        sa.Column("trial", sa.Text(), sa.ForeignKey("trials.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("row", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("run", sa.Text(), sa.ForeignKey("runs.id", ondelete="SET NULL")),
        sa.Column("judge_run", sa.Text(), sa.ForeignKey("runs.id", ondelete="SET NULL")),
        sa.Column("content", sa.JSON(), nullable=False),
    )
    op.create_index("verdicts_by_run", "verdicts", ["run"])
    op.create_index("verdicts_by_judge_run", "verdicts", ["judge_run"])
