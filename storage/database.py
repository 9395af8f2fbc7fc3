"""Opens a SQLite or PostgreSQL database and hands out transactions."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import JSON, URL, Connection, Engine, Insert, Table, create_engine, event, make_url
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError
from sqlalchemy.ext.compiler import compiles

T = TypeVar("T")

LOCK_SECONDS = 15.0
"""How long a write waits for another program's."""
AWAY_SECONDS = 60.0
"""How long a run waits for a PostgreSQL that cannot be reached, as while it restarts."""
INSTALL_POSTGRES = 'In Flowloom\'s folder, run: pip install ".[postgres]"'
_RETRY_SECONDS = 0.25
_JAM_SECONDS = 3.0
_WAIT_IN_A_JAM = 0.02
_CURES = {
    "SQLITE_BUSY": "Another program is writing to it. Close that, and try again.",
    "SQLITE_FULL": "Make room on its disk, and try again.",
    "SQLITE_CORRUPT": "It is damaged. Put a backup in its place with `flowloom restore`.",
    "SQLITE_NOTADB": "Check the path, or put a backup in its place with `flowloom restore`.",
}


class StorageError(Exception):
    """The database could not do its work. What was saved before is unharmed."""

    unreadable_file: Path | None = None
    """The SQLite file, when it is damaged or from a newer release, so that trying again cannot help."""
    full = False
    """A SQLite file could not grow."""
    away = False
    """PostgreSQL could not be reached, or hung up."""


class Database:
    def __init__(
        self,
        url: str | URL,
        backups: Path | None = None,
        error: type[StorageError] = StorageError,
        migrate: bool = True,
    ) -> None:
        """Before a migration, a backup goes to the folder `backups`. Failures are raised as `error`."""
        from storage import schema

        self.engine, self.error = _engine(url), error
        self.is_postgres = self.engine.name == "postgresql"
        self.name = self.engine.url.database
        self.file = None if self.is_postgres else Path(self.name or "")
        self._jammed_until = 0.0
        # One thread for all runs: it keeps their writes in order, and several would only sleep on SQLite's lock.
        self._thread = ThreadPoolExecutor(1, "flowloom-database")
        try:
            if migrate:
                schema.bring_up_to_date(self, backups)
        except BaseException:
            self.close()
            raise

    @contextmanager
    def transaction(self, *, exclusive: bool = False, **pragmas: str) -> Iterator[Connection]:
        """`exclusive` is for work that writes what it has just read. SQLite's `pragmas` hold for this one alone."""
        if time.monotonic() < self._jammed_until:
            # After one write has waited in vain, those in line behind it do not each wait as long again.
            pragmas["busy_timeout"] = str(int(_WAIT_IN_A_JAM * 1000))
        try:
            with self.engine.connect() as connection:
                undo = _set(connection, pragmas) if pragmas and not self.is_postgres else None
                try:
                    with connection.begin():
                        if exclusive:
                            lock = "SELECT pg_advisory_xact_lock(hashtext('flowloom'), 0)"
                            connection.exec_driver_sql(lock if self.is_postgres else "BEGIN IMMEDIATE")
                        yield connection
                finally:
                    if undo and not connection.invalidated:
                        _set(connection, undo)
        except IntegrityError:
            raise
        except DBAPIError as error:
            raise self.explain(error.orig) from None

    def explain(self, cause: BaseException | None) -> StorageError:
        """The driver's error as one for people."""
        kind = "_".join(getattr(cause, "sqlite_errorname", "").split("_")[:2])
        if kind == "SQLITE_BUSY":
            self._jammed_until = time.monotonic() + _JAM_SECONDS
        cure = _CURES.get(kind, "Check that its disk has room and that it may be written.")
        if self.is_postgres:
            cure = "Check that PostgreSQL is running and has room, and check FLOWLOOM_DATABASE_URL."
        # PostgreSQL's further lines may quote the data.
        said = str(cause).partition("\n")[0].rstrip(".")
        error = self.error(f"The database {self.name} says: {said}. {cure}")
        error.unreadable_file = self.file if kind in ("SQLITE_CORRUPT", "SQLITE_NOTADB") else None
        error.full = kind == "SQLITE_FULL"
        # The driver's own errors have no code. Class 08 is about connections, and 57P about shutdown and start-up.
        error.away = self.is_postgres and isinstance(cause, self.engine.dialect.loaded_dbapi.OperationalError)
        error.away &= (getattr(cause, "sqlstate", None) or "08").startswith(("08", "57P"))
        return error

    async def call(self, work: Callable[..., T], *arguments: Any) -> T:
        """Do a store's blocking work off the event loop. Once asked for, it is done even if the caller is cancelled."""
        return await asyncio.shield(asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments))

    def close(self) -> None:
        self._thread.shutdown()
        self.engine.dispose()


async def outlasting(work: Callable[[], Awaitable[T]]) -> T:
    """Try the work again and again while the database is away."""
    deadline = 0.0
    while True:
        began = time.monotonic()
        try:
            return await work()
        except StorageError as error:
            now = time.monotonic()
            if not deadline or now - began > AWAY_SECONDS:
                deadline = now + AWAY_SECONDS
            if not error.away or now > deadline:
                raise
        await asyncio.sleep(_RETRY_SECONDS)


def file_url(path: Path) -> URL:
    return URL.create("sqlite", database=str(path))


def _engine(given: str | URL) -> Engine:
    try:
        url = make_url(given)
    except (ArgumentError, ValueError):
        url = URL.create("unknown")
    if url.get_backend_name() in ("postgresql", "postgres"):
        try:
            from storage import postgres
        except ImportError:
            raise StorageError(f"PostgreSQL needs libraries that are not installed. {INSTALL_POSTGRES}") from None
        return postgres.engine(url, LOCK_SECONDS)
    if url.drivername != "sqlite" or url.host or url.database in (None, "", ":memory:"):
        examples = "sqlite:///flows.db or postgresql://user:password@host/flowloom"
        raise StorageError(f"FLOWLOOM_DATABASE_URL must name a SQLite file or a PostgreSQL database, as in {examples}.")
    # No thread ever waits for a connection: a page has one thread for each open tab.
    engine = create_engine(url, connect_args={"timeout": LOCK_SECONDS}, hide_parameters=True, max_overflow=-1)
    event.listen(engine, "connect", _tune)
    return engine


def _tune(connection: Any, _: Any) -> None:
    for pragma in ("journal_mode = WAL", "synchronous = NORMAL", "foreign_keys = ON", "journal_size_limit = 67108864"):
        connection.execute(f"PRAGMA {pragma}")


def _set(connection: Connection, pragmas: dict[str, str]) -> dict[str, str]:
    """Returns the values that they had."""
    driver: Any = connection.connection.driver_connection
    before = {name: str(driver.execute(f"PRAGMA {name}").fetchone()[0]) for name in pragmas}
    for name, value in pragmas.items():
        driver.execute(f"PRAGMA {name} = {value}")
    return before


@compiles(JSON, "sqlite")
def _json_as_text(*_: Any, **__: Any) -> str:
    """In a column declared as JSON, SQLite would turn 2.0 into 2 and round a long whole number."""
    return "TEXT"


@cache
def upsert(table: Table, *keep: str) -> Insert:
    """An insert that replaces the row with the same key, apart from the columns to `keep`. For both databases."""
    statement = sqlite.insert(table)
    changed = {c.name: statement.excluded[c.name] for c in table.columns if not c.primary_key and c.name not in keep}
    if not changed:
        return statement.on_conflict_do_nothing(index_elements=list(table.primary_key))
    return statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=changed)
