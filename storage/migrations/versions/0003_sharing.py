"""Published links, API keys, and the conversations of chat clients."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "links",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("token", sa.Text(), nullable=False, comment="The secret part of its address"),
        sa.Column("flow", sa.Text(), sa.ForeignKey("flows.id", ondelete="CASCADE"), nullable=False),
        sa.Column("snapshot", sa.Text(), sa.ForeignKey("snapshots.digest"), nullable=False),
        sa.Column("published", sa.Double(), nullable=False, comment="When it was given this snapshot"),
        sa.Column("rules", sa.JSON(), nullable=False),
    )
    op.create_index("links_by_token", "links", ["token"], unique=True)
    op.create_index("links_by_flow", "links", ["flow"])
    op.create_table(
        "link_messages",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("link", sa.Text(), sa.ForeignKey("links.id", ondelete="CASCADE"), nullable=False),
        sa.Column("sent", sa.Double(), nullable=False),
        sa.Column(
            "model_calls", sa.Integer(), nullable=False, comment="The most it may use, until it is known what it used"
        ),
    )
    op.create_index("link_messages_by_time", "link_messages", ["link", "sent", "model_calls"])
    op.create_table(
        "api_keys",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("ending", sa.Text(), nullable=False, comment="The key's last characters, to tell it by"),
        sa.Column(
            "flow",
            sa.Text(),
            sa.ForeignKey("flows.id", ondelete="CASCADE"),
            comment="The one flow it reaches; empty for all",
        ),
        sa.Column("created", sa.Double(), nullable=False),
        sa.Column("used", sa.Double()),
    )
    op.create_index("api_keys_by_digest", "api_keys", ["digest"], unique=True)
    op.create_table(
        "conversations",
        sa.Column("run", sa.Text(), sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column(
            "digest", sa.Text(), nullable=False, comment="Of the messages that a chat client holds after this run"
        ),
    )
    op.create_index("conversations_by_digest", "conversations", ["digest"])
