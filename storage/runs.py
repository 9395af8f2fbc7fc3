"""Runs, the snapshots that they are pinned to, and their journals.

Each time a run is set going, its `attempt` goes up. Writes name their attempt and land only while it is the latest, so
a process that has lost a run cannot harm it.
"""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from sqlalchemy import ColumnElement, Connection, bindparam, func, or_, select

from storage import requests
from storage.database import Database, upsert
from storage.tables import chats, journal, runs, snapshots

Row = dict[str, Any]

NOBODY = ""
"""The owner of a run whose process ended under it, and that is to go on by itself."""
QUEUE = "queue"
"""The owner of a run that the workers have."""

_ENTRY_COLUMNS = [column for column in journal.columns if column.name != "run"]
_ADD = runs.insert()
_GET = runs.select().where(runs.c.id == bindparam("run"))
_MINE = (runs.c.id == bindparam("run")) & (runs.c.attempt == bindparam("my_attempt"))
_RUNNING = runs.c.status == "running"
_FINISH = runs.update().where(_MINE, _RUNNING)
_HOLD = select(runs.c.status).where(_MINE).with_for_update(read=True)
_ENTRY = select(runs.c.id, *(bindparam(column.name, type_=column.type) for column in _ENTRY_COLUMNS))
_SAVE = upsert(journal).from_select(list(journal.columns), _ENTRY.where(_MINE).with_for_update(read=True))
_COUNTING = {"preserve_rowcount": True}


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
    job: int | None = None
    recoveries: list[int] | None = None


class Jobs(Protocol):
    """The queue. It is told inside the transaction that changes a run, so the two always agree."""

    def add(self, connection: Connection, run: StoredRun, *, retry_failed: bool, first: bool) -> int: ...
    def abort(self, connection: Connection, job: int) -> None: ...


class RunStore:
    def __init__(self, database: Database, jobs: Jobs | None = None) -> None:
        self.database, self.jobs = database, jobs
        self.unsaved: dict[str, StoredRun] = {}
        """Runs that have ended while the database took no writes. Readers get these in place of the rows."""
        # Every step waits for this statement, and going to the driver with it takes a third less time.
        compiled = _SAVE.compile(database.engine)
        self._save_sql, self._save_order = str(compiled), compiled.positiontup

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
            self._enqueue(connection, run, retry_failed=True)

    def _enqueue(self, connection: Connection, run: StoredRun, *, retry_failed: bool, first: bool = False) -> None:
        if self.jobs and run.owner == QUEUE:
            job = self.jobs.add(connection, run, retry_failed=retry_failed, first=first)
            connection.execute(runs.update().filter_by(id=run.id).values(job=job))

    def get(self, run_id: str) -> StoredRun | None:
        if run := self.unsaved.get(run_id):
            return run
        with self.database.transaction() as connection:
            row = connection.execute(_GET, {"run": run_id}).mappings().first()
        return StoredRun(**row) if row else None

    def latest(self, flow: str, chat: str | None = None, *, most: int, but: str = "") -> list[StoredRun]:
        """The last runs of a flow or of one of its chats, newest first. Chats that start with `but` are left out."""
        query = runs.select().where(runs.c.flow == flow, *([] if chat is None else [runs.c.chat == chat]))
        if but:
            query = query.where(func.substr(runs.c.chat, 1, len(but)) != but)
        with self.database.transaction() as connection:
            rows = connection.execute(query.order_by(runs.c.started.desc()).limit(most)).mappings()
            return [self.unsaved.get(row["id"]) or StoredRun(**row) for row in rows]

    def waiting(self, flow: str, chat: str) -> list[StoredRun]:
        query = runs.select().filter_by(flow=flow, chat=chat, status="waiting").order_by(runs.c.started)
        with self.database.transaction() as connection:
            return [StoredRun(**row) for row in connection.execute(query).mappings()]

    def running(self, owner: str) -> dict[str, int]:
        """The attempt of each run that an owner has going."""
        query = select(runs.c.id, runs.c.attempt).where(_RUNNING, runs.c.owner == owner)
        with self.database.transaction() as connection:
            return {run: attempt for run, attempt in connection.execute(query)}

    def owners(self) -> list[str]:
        """Those who have runs going."""
        with self.database.transaction() as connection:
            return list(connection.scalars(select(runs.c.owner).where(_RUNNING).distinct()))

    def interrupted(self) -> list[tuple[str, int]]:
        """The id and attempt of each run that is to go on by itself, oldest first."""
        query = select(runs.c.id, runs.c.attempt).filter_by(status="failed", owner=NOBODY).order_by(runs.c.started)
        with self.database.transaction() as connection:
            return [(run, attempt) for run, attempt in connection.execute(query)]

    def claim(self, run_id: str, owner: str) -> StoredRun | None:
        """Set a run going again after a failure, a stop or a wait. Of two who try at once, one gets it."""
        which = (runs.c.id == run_id) & runs.c.status.in_(["failed", "stopped", "waiting"])
        with self.database.transaction() as connection:
            if run := _claim(connection, which, owner, recoveries=None):
                self._enqueue(connection, run, retry_failed=True)
        return run

    def recover(self, run_id: str, attempt: int, owner: str, most_in_vain: int, error: str) -> StoredRun | None:
        """Take over an attempt that was cut off. After so many recoveries without a finished step, it fails."""
        which = (runs.c.id == run_id) & (runs.c.attempt == attempt) & or_(_RUNNING, runs.c.owner == NOBODY)
        with self.database.transaction() as connection:
            if not (run := _claim(connection, which, owner)):
                return None
            done = connection.scalar(select(func.count()).select_from(journal).filter_by(run=run_id, status="done"))
            in_vain = [each for each in run.recoveries or [] if each == done]
            change = runs.update().filter_by(id=run_id)
            if len(in_vain) >= most_in_vain:
                connection.execute(change.values(status="failed", error=error))
                return None
            connection.execute(change.values(recoveries=[*in_vain, done]))
            self._enqueue(connection, run, retry_failed=False, first=True)
        return run

    def finish(
        self, run: StoredRun, entries: Sequence[Row] = (), asked: Collection[tuple[str, str]] = ()
    ) -> Literal["kept", "answered", "stopped", "lost"]:
        """Store how an attempt ended, with any entries that are not stored yet.

        `asked` are the keys and parts of the questions that it waits for. If one has an answer, it stays running.
        """
        mine = {"run": run.id, "my_attempt": run.attempt}
        changed = {name: getattr(run, name) for name in ("status", "seconds", "output", "error", "cure")}
        with self.database.transaction() as connection:
            kept = connection.execute(_FINISH, mine | changed).rowcount
            if kept and asked:
                still_open = select(journal.c.key, journal.c.part).filter_by(run=run.id, status="waiting")
                if set(asked) - {(key, part) for key, part in connection.execute(still_open)}:
                    connection.rollback()
                    return "answered"
            if entries:
                connection.execute(_SAVE, [mine | entry for entry in entries])
            if not kept:
                return "stopped" if connection.scalar(_HOLD, mine) == "stopped" else "lost"
            if run.owner == NOBODY:
                connection.execute(runs.update().filter_by(id=run.id).values(owner=NOBODY))
        return "kept"

    def stop(self, run_id: str) -> None:
        """Whoever has the run going notices, and ends its calls."""
        unfinished = or_(runs.c.status.in_(["running", "waiting"]), runs.c.owner == NOBODY)
        change = runs.update().where(runs.c.id == run_id, unfinished)
        change = change.values(
            status="stopped", error=None, owner=func.coalesce(func.nullif(runs.c.owner, NOBODY), "-")
        )
        with self.database.transaction() as connection:
            for job in connection.scalars(change.returning(runs.c.job)).all():
                _cut_off(connection, [run_id])
                if self.jobs and job:
                    self.jobs.abort(connection, job)

    def release(self, owner: str, error: str) -> None:
        """Mark the runs of a process that has died."""
        change = runs.update().where(_RUNNING, runs.c.owner == owner).values(status="failed", error=error, owner=NOBODY)
        with self.database.transaction() as connection:
            _cut_off(connection, connection.scalars(change.returning(runs.c.id)).all())

    def save_entry(self, run: StoredRun, entry: Row) -> bool:
        """False if the attempt is not the latest."""
        if run.chat != run.id and requests.may_share(entry["detail"]):
            with self.database.transaction() as connection:
                entry = entry | {"detail": requests.shortened(connection, run.flow, run.chat, run.started, entry)}
        values = {"run": run.id, "my_attempt": run.attempt, **entry}
        values.update(output=json.dumps(entry["output"]), detail=json.dumps(entry["detail"]))
        given = tuple(values[name] for name in self._save_order) if self._save_order else values
        with self.database.transaction() as connection:
            return bool(connection.exec_driver_sql(self._save_sql, given, _COUNTING).rowcount)

    def mark_entry(self, run: StoredRun, entry: Row) -> bool:
        """As `save_entry`, but it outlasts a power cut, and a run that was stopped does not take it."""
        with self.database.transaction(exclusive=not self.database.is_postgres, synchronous="FULL") as connection:
            if going := hold(connection, run) == "running":
                connection.execute(upsert(journal), {"run": run.id, **entry})
        return going

    def entries(self, run_id: str, status: str | None = None) -> list[Row]:
        query = select(*_ENTRY_COLUMNS).where(journal.c.run == run_id).order_by(journal.c.started)
        with self.database.transaction() as connection:
            rows = connection.execute(query.where(journal.c.status == status) if status else query)
            return [dict(row) for row in rows.mappings()]

    def answer(self, run_id: str, key: str, part: str, answer: Row, owner: str) -> StoredRun | bool:
        """Settle a question. False if it is not open, and the run if that was waiting and is now `owner`'s."""
        this = runs.c.id == run_id
        lock = runs.update().where(this, runs.c.status.in_(["running", "waiting"])).values(attempt=runs.c.attempt)
        change = journal.update().filter_by(run=run_id, key=key, part=part, status="waiting")
        with self.database.transaction() as connection:
            if not connection.execute(lock).rowcount:
                return False
            if not connection.execute(change.values(status="done", output=answer)).rowcount:
                return False
            if run := _claim(connection, this & (runs.c.status == "waiting"), owner):
                self._enqueue(connection, run, retry_failed=False)
        return run or True


def hold(connection: Connection, run: StoredRun) -> str | None:
    """The run's status, if this is its latest attempt. In PostgreSQL it stays so until the transaction ends."""
    status: str | None = connection.scalar(_HOLD, {"run": run.id, "my_attempt": run.attempt})
    return status


def _claim(connection: Connection, which: ColumnElement[bool], owner: str, **more: Any) -> StoredRun | None:
    again = {"status": "running", "owner": owner, "attempt": runs.c.attempt + 1, "error": None, "cure": None, **more}
    if not (row := connection.execute(runs.update().where(which).values(again).returning(runs)).mappings().first()):
        return None
    _cut_off(connection, [row["id"]])
    return StoredRun(**row)


def _cut_off(connection: Connection, run_ids: Sequence[str]) -> None:
    marked = journal.update().where(journal.c.run.in_(run_ids), journal.c.status == "running")
    connection.execute(marked.values(status="stopped"))
