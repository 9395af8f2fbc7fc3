"""The tables of published links and API keys."""

from sqlalchemy import JSON, Column, Double, ForeignKey, Index, Integer, Table, Text

from storage.tables.core import metadata

links = Table(
    "links",
    metadata,
    Column("id", Text, primary_key=True),
    Column("token", Text, nullable=False, comment="The secret part of its address"),
    Column("flow", Text, ForeignKey("flows.id", ondelete="CASCADE"), nullable=False),
    Column("snapshot", Text, ForeignKey("snapshots.digest"), nullable=False),
    Column("published", Double, nullable=False, comment="When it was given this snapshot"),
    Column("rules", JSON, nullable=False),
    Index("links_by_token", "token", unique=True),
    Index("links_by_flow", "flow"),
)

link_messages = Table(
    "link_messages",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("link", Text, ForeignKey("links.id", ondelete="CASCADE"), nullable=False),
    Column("sent", Double, nullable=False),
    Column("model_calls", Integer, nullable=False, comment="The most it may use, until it is known what it used"),
    Index("link_messages_by_time", "link", "sent", "model_calls"),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("digest", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("ending", Text, nullable=False, comment="The key's last characters, to tell it by"),
    Column("flow", Text, ForeignKey("flows.id", ondelete="CASCADE"), comment="The one flow it reaches; empty for all"),
    Column("created", Double, nullable=False),
    Column("used", Double),
    Index("api_keys_by_digest", "digest", unique=True),
)

conversations = Table(
    "conversations",
    metadata,
    Column("run", Text, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("digest", Text, nullable=False, comment="Of the messages that a chat client holds after this run"),
    Index("conversations_by_digest", "digest"),
)
