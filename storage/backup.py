"""Backups. One is always a single SQLite file, whichever database it came from or goes into."""

import errno
import os
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import JSON, Connection, MetaData, Table, Text, cast, column, func, select, table
from sqlalchemy.exc import OperationalError

from storage import schema
from storage.database import LOCK_SECONDS, Database, StorageError, file_url
from storage.runs import NOBODY
from storage.tables import flows, journal, metadata, runs

_UNFINISHED = ".unfinished-"
_ABANDONED_SECONDS = 24 * 3600
_BATCH_ROWS = 1_000
_BATCH_BYTES = 20_000_000


def new_name(folder: Path, reason: str) -> Path:
    stem = f"{reason}-{time.strftime('%Y-%m-%d-%H%M%S')}"
    names = (folder / f"{stem}{f'-{number}' if number > 1 else ''}.db" for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def take_time(connection: Connection) -> None:
    """Let this transaction pause for as long as its work needs."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")


@contextmanager
def _draft(folder: Path) -> Iterator[Path]:
    """An empty file that goes again. It also clears away the drafts of processes that were killed."""
    for earlier in folder.glob(f"{_UNFINISHED}*/backup.db"):
        with suppress(OSError):
            if time.time() - earlier.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(earlier.parent)
    with TemporaryDirectory(prefix=_UNFINISHED, dir=folder) as inner:
        draft = Path(inner, "backup.db")
        draft.touch(0o600)
        yield draft


def _why(error: Exception) -> str:
    """SQLite blames a full disk on the database that it copies from."""
    full = getattr(error, "full", False) or getattr(error, "sqlite_errorname", "") == "SQLITE_FULL"
    if full or getattr(error, "errno", None) == errno.ENOSPC:
        return "Its disk is full. Make room there, and try again."
    return f"{error.strerror}." if isinstance(error, OSError) else str(error)


def write(database: Database, target: Path, amend: Callable[[Database], None] | None = None) -> None:
    """Save the database as it is at one moment, while others go on writing. `amend` may add to the copy."""
    if os.path.lexists(target):
        raise StorageError(f"The file {target} exists already. Choose another name for the backup.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with _draft(target.parent) as draft:
            if not database.is_postgres:
                with database.transaction() as connection:
                    connection.exec_driver_sql("VACUUM INTO ?", (str(draft),))
            with closing(Database(file_url(draft), migrate=False)) as copy:
                if database.is_postgres:
                    _dump(database, copy)
                if amend:
                    amend(copy)
            with closing(sqlite3.connect(draft)) as single_file:
                single_file.execute("PRAGMA journal_mode = DELETE")
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            draft.replace(target)
    except (OSError, sqlite3.Error, StorageError) as error:
        failure = StorageError(f"The backup {target} could not be written: {_why(error)}")
        failure.unreadable_file = database.file if getattr(error, "unreadable_file", None) == database.file else None
        raise failure from None


def _dump(database: Database, copy: Database) -> None:
    with database.transaction() as source:
        source.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        take_time(source)
        # The tables are those of the source's own release, which before a migration are not the declared ones.
        schema.migrate(copy, schema.version(source) or "head")
        with copy.transaction(exclusive=True) as target:
            found = MetaData()
            found.reflect(target, only=lambda name, _: name != "alembic_version")
            _replace(found.sorted_tables, source, target)


@contextmanager
def opened(backup: Path, scratch: Path) -> Iterator[Database]:
    """A checked, up-to-date copy of a backup, in a passing folder inside `scratch`."""
    with ExitStack() as stack:
        try:
            source = stack.enter_context(closing(sqlite3.connect(f"{backup.absolute().as_uri()}?mode=ro", uri=True)))
            source.execute("SELECT 1 FROM alembic_version, flows, journal LIMIT 1").fetchall()
            if source.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("it is damaged")
        except sqlite3.Error as error:
            raise StorageError(f"{backup} cannot be read as a Flowloom backup ({error}). Nothing changed.") from None
        try:
            draft = stack.enter_context(_draft(scratch))
            source.execute("VACUUM INTO ?", [str(draft)])
        except (OSError, sqlite3.Error) as error:
            raise StorageError(f"Nothing changed: a restore needs to write to {scratch}. {_why(error)}") from None
        source.close()
        try:
            copy = stack.enter_context(closing(Database(file_url(draft))))
        except StorageError as error:
            raise StorageError(str(error).replace(str(draft), str(scratch if error.full else backup))) from None
        yield copy


def restore(copy: Database, database: Database, earlier: Path | None, caught: str) -> None:
    """Put the copy's content in the place of the database's, in one transaction.

    What is replaced goes to the backup `earlier`. Runs that the backup caught running fail with the error `caught`.
    """
    tables = metadata.sorted_tables
    with database.transaction(exclusive=True, synchronous="FULL") as target:
        take_time(target)
        if database.is_postgres:
            _lock(target, tables)
        if earlier:
            write(database, earlier)
        with copy.transaction() as source:
            _outdate(source, target, caught)
            _replace(tables, source, target)
        for each in tables if database.is_postgres else ():
            if (counter := each.autoincrement_column) is not None:
                sequence = func.pg_get_serial_sequence(each.name, counter.name)
                target.execute(select(func.setval(sequence, func.coalesce(func.max(counter), 0) + 1, False)))


def _lock(target: Connection, tables: Sequence[Table]) -> None:
    """Writers take tables in any order, so this lets go and tries again before PostgreSQL would call it a deadlock."""
    names = ", ".join(map(target.dialect.identifier_preparer.format_table, tables))
    target.exec_driver_sql("SET LOCAL lock_timeout = 200")
    deadline = time.monotonic() + LOCK_SECONDS
    while True:
        try:
            with target.begin_nested():
                target.exec_driver_sql(f"LOCK TABLE {names} IN EXCLUSIVE MODE")
            return
        except OperationalError as error:
            if error.connection_invalidated or time.monotonic() > deadline:
                raise


def _outdate(source: Connection, target: Connection, caught: str) -> None:
    """Change the copy so that no editor or run that is open on the database takes it for what it had."""
    unfinished = (runs.c.status == "running") | (runs.c.owner == NOBODY)
    source.execute(runs.update().where(unfinished).values(status="failed", error=caught, owner="backup"))
    # In this database's queue, the numbers of the backup's jobs are those of other runs' jobs.
    source.execute(runs.update().where(runs.c.job.is_not(None)).values(job=None))
    source.execute(journal.update().filter_by(status="running").values(status="stopped"))
    for run, attempt in target.execute(select(runs.c.id, runs.c.attempt).filter_by(status="running")):
        source.execute(runs.update().filter_by(id=run).values(attempt=runs.c.attempt + attempt))
    highest = target.scalar(select(func.max(flows.c.revision))) or 0
    source.execute(flows.update().values(revision=flows.c.revision + highest))


def _replace(tables: Sequence[Table], source: Connection, target: Connection) -> None:
    for each in reversed(tables):
        target.execute(each.delete())
    for each in tables:
        # JSON travels as the text that it is stored as, so that it arrives unchanged.
        texts = {c.name for c in each.columns if isinstance(c.type, JSON | Text)}
        read = select(*(cast(c, Text).label(c.name) if c.name in texts else c for c in each.columns))
        insert = table(each.name, *(column(c.name, None if c.name in texts else c.type) for c in each.columns)).insert()
        batch, size = [], 0
        for row in source.execute(read.execution_options(yield_per=100)).mappings():
            batch.append(dict(row))
            size += sum(len(value) for value in batch[-1].values() if isinstance(value, str | bytes))
            if len(batch) == _BATCH_ROWS or size > _BATCH_BYTES:
                target.execute(insert, batch)
                batch, size = [], 0
        if batch:
            target.execute(insert, batch)
