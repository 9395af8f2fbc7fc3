"""Published links, and the count of what each has used."""

import time
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, func, select

from storage.database import Database
from storage.runs import StoredRun
from storage.tables import flows, runs
from storage.tables.sharing import link_messages as messages
from storage.tables.sharing import links

MINUTE = 60
DAY = 24 * 3600

_LIVE = select(links).join(flows).where(flows.c.deleted.is_(None))


@dataclass(frozen=True)
class StoredLink:
    id: str
    token: str
    flow: str
    snapshot: str
    published: float
    rules: dict[str, Any]


class LinkStore:
    def __init__(self, database: Database) -> None:
        self.database = database

    def add(self, link: StoredLink) -> None:
        with self.database.transaction() as connection:
            connection.execute(links.insert(), vars(link))

    def change(self, link_id: str, **columns: Any) -> None:
        with self.database.transaction() as connection:
            connection.execute(links.update().filter_by(id=link_id).values(columns))

    def delete(self, link_id: str) -> bool:
        with self.database.transaction() as connection:
            return bool(connection.execute(links.delete().filter_by(id=link_id)).rowcount)

    def find(self, **columns: str) -> list[StoredLink]:
        """The links with these values, last published first. Those of flows in the bin are left out."""
        query = _LIVE.where(*(links.c[name] == value for name, value in columns.items()))
        with self.database.transaction() as connection:
            return [
                StoredLink(**row) for row in connection.execute(query.order_by(links.c.published.desc())).mappings()
            ]

    def waiting_runs(self, flow: str, chat_prefix: str, most: int) -> list[StoredRun]:
        """The waiting runs in a flow's chats whose names start in this way, oldest first."""
        # `|| ''` keeps SQLite on the index of statuses, which does not grow with the flow's history.
        query = runs.select().where(runs.c.status == "waiting", runs.c.flow + "" == flow)
        query = query.where(runs.c.chat.startswith(chat_prefix, autoescape=True)).order_by(runs.c.started)
        with self.database.transaction() as connection:
            return [StoredRun(**row) for row in connection.execute(query.limit(most)).mappings()]

    def count_message(self, link_id: str, per_minute: int) -> int | None:
        """Note a message and return its number. None if the last minute had too many, or the link is gone."""
        now = time.time()
        recent = select(func.count()).where(messages.c.link == link_id, messages.c.sent > now - MINUTE)
        with self.database.transaction(exclusive=True) as connection:
            if not _hold(connection, link_id) or connection.execute(recent).scalar_one() >= per_minute:
                return None
            connection.execute(messages.delete().where(messages.c.link == link_id, messages.c.sent < now - DAY))
            added = messages.insert().values(link=link_id, sent=now, model_calls=0).returning(messages.c.id)
            number: int = connection.execute(added).scalar_one()
        return number

    def reserve(self, link_id: str, number: int, least: int, most: int, per_day: int) -> int | None:
        """Set aside up to `most` of the day's model calls for a message. None if fewer than `least` are left."""
        with self.database.transaction(exclusive=True) as connection:
            left = max(0, per_day - _used(connection, link_id)[1]) if _hold(connection, link_id) else -1
            if left < least:
                return None
            connection.execute(messages.update().filter_by(id=number).values(model_calls=min(most, left)))
        return min(most, left)

    def settle(self, link_id: str, number: int, model_calls: int) -> None:
        with self.database.transaction() as connection:
            connection.execute(messages.update().filter_by(id=number, link=link_id).values(model_calls=model_calls))

    def used(self, link_id: str) -> tuple[int, int]:
        """The messages and model calls of the last 24 hours."""
        with self.database.transaction() as connection:
            return _used(connection, link_id)


def _hold(connection: Connection, link_id: str) -> bool:
    """Lock the link's row until the transaction ends. False if it is gone."""
    return connection.scalar(select(links.c.id).filter_by(id=link_id).with_for_update()) is not None


def _used(connection: Connection, link_id: str) -> tuple[int, int]:
    totals = select(func.count(), func.coalesce(func.sum(messages.c.model_calls), 0))
    count, calls = connection.execute(
        totals.where(messages.c.link == link_id, messages.c.sent > time.time() - DAY)
    ).one()
    return count, calls
