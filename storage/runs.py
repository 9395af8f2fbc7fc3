"""Runs, the snapshots that they are pinned to, and their journals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, select

from storage.database import Database, upsert
from storage.tables import chats, journal, runs, snapshots

Row = dict[str, Any]

_ENTRY_COLUMNS = [column for column in journal.columns if column.name != "run"]
_ADD = runs.insert()
_FINISH = runs.update().where(runs.c.id == bindparam("run"))


@dataclass(frozen=True)
class StoredRun:
    id: str
    flow: str
    chat: str
    snapshot: str
    status: str
    attempt: int
    owner: str
    started: float
    seconds: float
    message: str
    inputs: dict[str, Any]
    options: dict[str, Any]
    output: Any = None
    error: str | None = None
    cure: str | None = None


class RunStore:
    def __init__(self, database: Database) -> None:
        self.database = database

    def pin(self, digest: str, document: Row, included: Row) -> None:
        with self.database.transaction() as connection:
            connection.execute(upsert(snapshots), {"digest": digest, "document": document, "included": included})

    def snapshot(self, digest: str) -> tuple[Row, Row]:
        query = select(snapshots.c.document, snapshots.c.included).where(snapshots.c.digest == digest)
        with self.database.transaction() as connection:
            document, included = connection.execute(query).one()
        return document, included

    def add(self, run: StoredRun, chat_title: str | None, entries: Sequence[Row] = ()) -> None:
        """With a title, the run's chat is listed under it, unless it has one already."""
        with self.database.transaction() as connection:
            connection.execute(_ADD, vars(run))
            if entries:
                connection.execute(journal.insert(), [{"run": run.id, **entry} for entry in entries])
            if chat_title is not None:
                chat = {"flow": run.flow, "name": run.chat, "title": chat_title, "updated": run.started}
                connection.execute(upsert(chats, "title"), chat)

    def get(self, run_id: str) -> StoredRun | None:
        with self.database.transaction() as connection:
            row = connection.execute(runs.select().where(runs.c.id == run_id)).mappings().first()
        return StoredRun(**row) if row else None

    def latest(self, flow: str, chat: str | None = None, *, most: int) -> list[StoredRun]:
        """The last runs of a flow or of one of its chats, newest first."""
        query = runs.select().where(runs.c.flow == flow, *([] if chat is None else [runs.c.chat == chat]))
        with self.database.transaction() as connection:
            rows = connection.execute(query.order_by(runs.c.started.desc()).limit(most)).mappings()
            return [StoredRun(**row) for row in rows]

    def waiting(self, flow: str, chat: str) -> list[StoredRun]:
        query = runs.select().filter_by(flow=flow, chat=chat, status="waiting").order_by(runs.c.started)
        with self.database.transaction() as connection:
            return [StoredRun(**row) for row in connection.execute(query).mappings()]

    def claim(self, run_id: str, owner: str, statuses: tuple[str, ...]) -> StoredRun | None:
        """Set a run going again, if it has one of these statuses. Of two who try at once, one gets it."""
        change = runs.update().where(runs.c.id == run_id, runs.c.status.in_(statuses))
        change = change.values(status="running", owner=owner, attempt=runs.c.attempt + 1, error=None, cure=None)
        with self.database.transaction() as connection:
            row = connection.execute(change.returning(runs)).mappings().first()
        return StoredRun(**row) if row else None

    def finish(self, run: StoredRun) -> None:
        changed = {name: getattr(run, name) for name in ("status", "seconds", "output", "error", "cure")}
        with self.database.transaction() as connection:
            connection.execute(_FINISH, {"run": run.id, **changed})

    def stop_waiting(self, run_id: str) -> None:
        with self.database.transaction() as connection:
            connection.execute(runs.update().filter_by(id=run_id, status="waiting").values(status="stopped"))

    def owners(self) -> list[str]:
        """The processes that have runs going."""
        with self.database.transaction() as connection:
            return list(connection.scalars(select(runs.c.owner).where(runs.c.status == "running").distinct()))

    def fail_runs_of(self, owner: str, error: str) -> None:
        change = runs.update().filter_by(owner=owner, status="running").values(status="failed", error=error)
        with self.database.transaction() as connection:
            connection.execute(change)

    def save_entry(self, run_id: str, entry: Row) -> None:
        with self.database.transaction() as connection:
            connection.execute(upsert(journal), {"run": run_id, **entry})

    def entries(self, run_id: str, status: str | None = None) -> list[Row]:
        query = select(*_ENTRY_COLUMNS).where(journal.c.run == run_id).order_by(journal.c.started)
        with self.database.transaction() as connection:
            rows = connection.execute(query.where(journal.c.status == status) if status else query)
            return [dict(row) for row in rows.mappings()]

    def answer(self, run_id: str, key: str, part: str, answer: Row) -> bool:
        """Settle a question. False if it is not open."""
        change = journal.update().filter_by(run=run_id, key=key, part=part, status="waiting")
        with self.database.transaction() as connection:
            return bool(connection.execute(change.values(status="done", output=answer)).rowcount)
