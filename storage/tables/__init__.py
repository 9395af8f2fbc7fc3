"""The tables. A change here needs a migration in `storage/migrations/versions`."""

from storage.tables import documents, sharing, test_sets, versions
from storage.tables.core import chat_values, chats, flows, journal, metadata, named, runs, shop, snapshots

__all__ = [
    "chat_values",
    "chats",
    "documents",
    "flows",
    "journal",
    "metadata",
    "named",
    "runs",
    "sharing",
    "shop",
    "snapshots",
    "test_sets",
    "versions",
]
