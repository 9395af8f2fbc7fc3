"""What workers' runs have to show, on its way to the processes that watch them. For PostgreSQL only.

The table is not part of a backup, and PostgreSQL does not log it: the journal has all that must last.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import text

from storage.database import Database

# The table's own sequence would start again after a crash, below what watchers have seen.
SCHEMA = """
CREATE SEQUENCE IF NOT EXISTS feed_ids;
CREATE UNLOGGED TABLE feed (
    id bigint DEFAULT nextval('feed_ids'), run text, attempt integer, written timestamptz DEFAULT now(), moves json,
    PRIMARY KEY (run, id)
)"""
_ADD = text("INSERT INTO feed (run, attempt, moves) VALUES (:run, :attempt, :moves)")
_NEWS = text("""
SELECT asked.number, runs.status, runs.attempt, feed.id, feed.moves
FROM unnest(CAST(:runs AS text[]), CAST(:attempts AS integer[]), CAST(:seen AS bigint[]))
    WITH ORDINALITY AS asked (run, attempt, seen, number)
JOIN runs ON runs.id = asked.run
LEFT JOIN feed ON feed.run = asked.run AND feed.attempt = asked.attempt AND feed.id > asked.seen
ORDER BY feed.id""")
_CLEAR = text("""
DELETE FROM feed WHERE written < now() - interval '1 minute'
AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.id = feed.run AND runs.attempt = feed.attempt AND status = 'running')""")


@dataclass(frozen=True)
class Cursor:
    run: str
    attempt: int
    seen: int | None = 0
    """None asks for the run's status alone."""


@dataclass
class News:
    status: str = "stopped"
    attempt: int = 0
    seen: int = 0
    moves: list[Any] = field(default_factory=list)


class FeedStore:
    def __init__(self, database: Database) -> None:
        self.database = database

    def add(self, batches: Sequence[tuple[str, int, list[Any]]]) -> None:
        rows = [{"run": run, "attempt": attempt, "moves": json.dumps(moves)} for run, attempt, moves in batches]
        with self.database.transaction() as connection:
            connection.execute(_ADD, rows)

    def news(self, cursors: Sequence[Cursor]) -> list[News]:
        """For each cursor, its run's status and the moves after it, all as of one moment."""
        news = [News(seen=cursor.seen or 0) for cursor in cursors]
        asked = {
            "runs": [cursor.run for cursor in cursors],
            "attempts": [cursor.attempt for cursor in cursors],
            "seen": [cursor.seen for cursor in cursors],
        }
        with self.database.transaction() as connection:
            for number, status, attempt, seen, moves in connection.execute(_NEWS, asked):
                each = news[number - 1]
                each.status, each.attempt, each.seen = status, attempt, seen or each.seen
                each.moves += moves or []
        return news

    def clear_old(self) -> None:
        with self.database.transaction() as connection:
            connection.execute(_CLEAR)
