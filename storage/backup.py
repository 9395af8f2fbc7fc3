"""Backups. One is always a single SQLite file, whichever database it came from or goes into."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import JSON, Connection, MetaData, Table, Text, cast, column, func, select, table

from storage import schema
from storage.database import Database, StorageError, file_url
from storage.runs import NOBODY
from storage.tables import flows, journal, metadata, runs

_BATCH_ROWS = 1_000
_BATCH_BYTES = 20_000_000


def new_name(folder: Path, reason: str) -> Path:
    stem = f"{reason}-{time.strftime('%Y-%m-%d-%H%M%S')}"
    names = (folder / f"{stem}{f'-{number}' if number > 1 else ''}.db" for number in count(1))
    return next(name for name in names if not name.exists())


def take_time(connection: Connection) -> None:
    """Let this transaction pause for as long as its work needs."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")


def write(database: Database, target: Path, amend: Callable[[Database], None] | None = None) -> None:
    """Save the database as it is at one moment, while others go on writing. `amend` may add to the copy."""
    if target.exists():
        raise StorageError(f"The file {target} exists already. Choose another name for the backup.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".unfinished-", dir=target.parent) as folder:
            draft = Path(folder, "backup.db")
            draft.touch(0o600)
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
        why = f"{error.strerror}." if isinstance(error, OSError) else error
        failure = StorageError(f"The backup {target} could not be written: {why}")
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
    if not backup.is_file():
        raise StorageError(f"There is no file {backup}.")
    with TemporaryDirectory(prefix=".unfinished-", dir=scratch) as folder:
        draft = Path(folder, "backup.db")
        try:
            with closing(sqlite3.connect(f"{backup.absolute().as_uri()}?mode=ro", uri=True)) as source:
                source.execute("SELECT 1 FROM alembic_version, flows, journal LIMIT 1")
                if source.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                    raise sqlite3.DatabaseError("it is damaged")
                source.execute("VACUUM INTO ?", [str(draft)])
        except sqlite3.Error as error:
            raise StorageError(f"{backup} cannot be read as a Flowloom backup ({error}). Nothing changed.") from None
        try:
            copy = Database(file_url(draft))
        except StorageError as error:
            raise StorageError(str(error).replace(str(draft), str(backup))) from None
        with closing(copy):
            yield copy


def restore(copy: Database, database: Database, earlier: Path | None, caught: str) -> None:
    """Put the copy's content in the place of the database's, in one transaction.

    What is replaced goes to the backup `earlier`. Runs that the backup caught running fail with the error `caught`.
    """
    tables = metadata.sorted_tables
    with database.transaction(exclusive=True, synchronous="FULL") as target:
        take_time(target)
        if database.is_postgres:
            names = ", ".join(map(target.dialect.identifier_preparer.format_table, tables))
            target.exec_driver_sql(f"LOCK TABLE {names} IN EXCLUSIVE MODE")
        if earlier:
            write(database, earlier)
        with copy.transaction() as source:
            _outdate(source, target, caught)
            _replace(tables, source, target)
        for each in tables if database.is_postgres else ():
            if (counter := each.autoincrement_column) is not None:
                sequence = func.pg_get_serial_sequence(each.name, counter.name)
                target.execute(select(func.setval(sequence, func.coalesce(func.max(counter), 0) + 1, False)))


def _outdate(source: Connection, target: Connection, caught: str) -> None:
    """Change the copy so that no editor or run that is open on the database takes it for what it had."""
    unfinished = (runs.c.status == "running") | (runs.c.owner == NOBODY)
    source.execute(runs.update().where(unfinished).values(status="failed", error=caught, owner="backup", job=None))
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
