"""The tables of test sets. A trial is one run of a whole set, and has a verdict for each row."""

from sqlalchemy import JSON, BigInteger, Column, Double, ForeignKey, Index, Integer, Table, Text

from storage.tables.core import metadata

cases = Table(
    "cases",
    metadata,
    Column("flow", Text, ForeignKey("flows.id", ondelete="CASCADE"), primary_key=True),
    Column("id", BigInteger, primary_key=True, autoincrement=False, comment="Also its place in the table"),
    Column("cells", JSON, nullable=False),
)

trials = Table(
    "trials",
    metadata,
    Column("id", Text, primary_key=True),
    Column("flow", Text, ForeignKey("flows.id", ondelete="CASCADE"), comment="Empty if it is not saved"),
    Column("origin", Text, nullable=False),
    Column("snapshot", Text, ForeignKey("snapshots.digest"), nullable=False),
    Column("owner", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("started", Double, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("total", Integer, nullable=False),
    Column("finished", Integer, nullable=False),
    Column("passed", Integer, nullable=False),
    Column("error", Text),
    Index("trials_by_flow", "flow", "started"),
)

verdicts = Table(
    "verdicts",
    metadata,
    Column("trial", Text, ForeignKey("trials.id", ondelete="CASCADE"), primary_key=True),
    Column("row", Integer, primary_key=True, autoincrement=False),
    Column("run", Text, ForeignKey("runs.id", ondelete="SET NULL")),
    Column("judge_run", Text, ForeignKey("runs.id", ondelete="SET NULL")),
    Column("content", JSON, nullable=False),
    Index("verdicts_by_run", "run"),
    Index("verdicts_by_judge_run", "judge_run"),
)
