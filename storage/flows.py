"""Saved flows."""

import time
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, bindparam, func, select

from storage.database import Database
from storage.tables import chat_values, chats, flows, named, runs
from storage.versions import Seal, keep_if_due

_KEPT = flows.c.deleted.is_(None)
_REVISION = select(flows.c.revision).where(flows.c.id == bindparam("id"), _KEPT)


@dataclass(frozen=True)
class SavedFlow:
    id: str
    name: str
    document: dict[str, Any]
    revision: int


@dataclass(frozen=True)
class FlowSummary:
    id: str
    name: str
    description: str
    steps: int
    updated: float


@dataclass(frozen=True)
class FlowContent:
    name: str
    description: str
    steps: int
    document: dict[str, Any]

    def columns(self) -> dict[str, Any]:
        return {**vars(self), "words": f"{self.name}\n{self.description}".casefold(), "updated": time.time()}


class FlowStore:
    def __init__(self, database: Database) -> None:
        self.database = database

    def add(self, flow_id: str, content: FlowContent) -> SavedFlow:
        with self.database.transaction() as connection:
            connection.execute(flows.insert().values(id=flow_id, revision=1, **content.columns()))
        return SavedFlow(flow_id, content.name, content.document, 1)

    def replace(self, flow_id: str, content: FlowContent, revision: int, seal: Seal) -> SavedFlow | None:
        """Save over `revision`. None if that is not the latest one. `seal` is for the version that may be kept."""
        latest = flows.update().where(flows.c.id == flow_id, flows.c.revision == revision, _KEPT)
        with self.database.transaction() as connection:
            if not connection.execute(latest.values(revision=revision)).rowcount:  # This takes the row's lock.
                return None
            keep_if_due(connection, flow_id, seal)
            connection.execute(latest.values(revision=revision + 1, **content.columns()))
        return SavedFlow(flow_id, content.name, content.document, revision + 1)

    def get(self, flow_id: str) -> SavedFlow | None:
        return next(iter(self._whole(flows.c.id == flow_id)), None)

    def named(self, name: str) -> list[SavedFlow]:
        return self._whole(flows.c.name == name)

    def _whole(self, which: ColumnElement[bool]) -> list[SavedFlow]:
        query = select(flows.c.id, flows.c.name, flows.c.document, flows.c.revision).where(which, _KEPT)
        with self.database.transaction() as connection:
            return [SavedFlow(*row) for row in connection.execute(query)]

    def revision(self, flow_id: str) -> int | None:
        with self.database.transaction() as connection:
            revision: int | None = connection.scalar(_REVISION, {"id": flow_id})
        return revision

    def names_from(self, start: str) -> set[str]:
        query = select(flows.c.name).where(flows.c.name.startswith(start, autoescape=True), _KEPT)
        with self.database.transaction() as connection:
            return set(connection.scalars(query))

    def search(self, text: str = "", *, most: int | None = None, in_bin: bool = False) -> list[FlowSummary]:
        """The flows whose name or description has every word of `text`, last changed first."""
        words = [flows.c.words.contains(word, autoescape=True) for word in text.casefold().split()[:20]]
        query = select(flows.c.id, flows.c.name, flows.c.description, flows.c.steps, flows.c.updated)
        query = query.where(~_KEPT if in_bin else _KEPT, *words).order_by(flows.c.updated.desc()).limit(most)
        with self.database.transaction() as connection:
            return [FlowSummary(*row) for row in connection.execute(query)]

    def count(self, *, in_bin: bool = False) -> int:
        with self.database.transaction() as connection:
            return connection.scalar(select(func.count()).select_from(flows).where(~_KEPT if in_bin else _KEPT)) or 0

    def set_binned(self, flow_id: str, binned: bool) -> None:
        with self.database.transaction() as connection:
            connection.execute(
                flows.update().where(flows.c.id == flow_id).values(deleted=time.time() if binned else None)
            )

    def purge(self, flow_id: str) -> None:
        """Remove a flow that is in the bin for good, with its versions, chats and runs."""
        with self.database.transaction() as connection:
            if connection.execute(flows.delete().where(flows.c.id == flow_id, ~_KEPT)).rowcount:
                connection.execute(named.delete().filter_by(kind=f"pins:{flow_id}"))
                for table in (runs, chats, chat_values):
                    connection.execute(table.delete().where(table.c.flow == flow_id))
