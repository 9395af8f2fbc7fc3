"""The tables of flows, chats and runs."""

from sqlalchemy import JSON, BigInteger, Column, Double, ForeignKey, Index, Integer, MetaData, Table, Text

metadata = MetaData()

flows = Table(
    "flows",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("description", Text, nullable=False),
    Column("words", Text, nullable=False, comment="Name and description, case-folded, for search"),
    Column("steps", Integer, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("updated", Double, nullable=False),
    Column("deleted", Double, comment="When it went to the bin"),
    Column("document", JSON, nullable=False),
    Index("flows_by_time", "updated"),
    Index("flows_by_name", "name", postgresql_using="hash"),
)

snapshots = Table(
    "snapshots",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("document", JSON, nullable=False),
    Column("included", JSON, nullable=False),
)

chats = Table(
    "chats",
    metadata,
    Column("flow", Text, primary_key=True, comment="A saved flow's id, gallery:NAME or file:PATH"),
    Column("name", Text, primary_key=True),
    Column("title", Text, nullable=False),
    Column("updated", Double, nullable=False),
    Index("chats_by_time", "flow", "updated"),
)

chat_values = Table(
    "chat_values",
    metadata,
    Column("flow", Text, primary_key=True),
    Column("chat", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", JSON),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("flow", Text, nullable=False),
    Column("chat", Text, nullable=False),
    Column("snapshot", Text, ForeignKey("snapshots.digest"), nullable=False),
    Column("status", Text, nullable=False),
    Column("attempt", Integer, nullable=False),
    Column("owner", Text, nullable=False, comment="The process that runs it, or ran it last"),
    Column("started", Double, nullable=False),
    Column("seconds", Double, nullable=False, comment="Time spent running, without the waits for people"),
    Column("error", Text),
    Column("cure", Text),
    Column("message", Text, nullable=False),
    Column("inputs", JSON, nullable=False),
    Column("options", JSON, nullable=False),
    Column("output", JSON),
    Column("job", BigInteger, comment="Its job in the queue, when workers run it"),
    Column("recoveries", JSON(none_as_null=True), comment="How many entries were done at each of its last crashes"),
    Index("runs_by_chat", "flow", "chat", "started"),
    Index("runs_by_flow", "flow", "started"),
    Index("runs_by_status", "status", "owner"),
    Index("runs_by_snapshot", "snapshot"),
)

journal = Table(
    "journal",
    metadata,
    Column("run", Text, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("key", Text, primary_key=True),
    Column("part", Text, primary_key=True),
    Column("step", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("started", Double, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("model_calls", Integer, nullable=False),
    Column("input_tokens", Integer, nullable=False),
    Column("output_tokens", Integer, nullable=False),
    Column("output", JSON),
    Column("detail", JSON, nullable=False),
)

named = Table(
    "named",
    metadata,
    Column("kind", Text, primary_key=True, comment="connection, tool or preference"),
    Column("name", Text, primary_key=True),
    Column("value", JSON),
)

shop = Table(
    "shop",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("position", Integer, nullable=False),
    Column("record", JSON, nullable=False),
)
