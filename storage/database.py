"""Opens the database, brings it up to date, and hands out transactions."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import Connection, Insert, Table, create_engine, event, inspect, text
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError

T = TypeVar("T")

MIGRATIONS = Path(__file__).with_name("migrations")
_LOCK_SECONDS = 15


class StorageError(Exception):
    """The database could not do its work. What was saved before is unharmed."""


class Database:
    def __init__(self, url: str) -> None:
        if not url.startswith("sqlite"):
            raise StorageError("FLOWLOOM_DATABASE_URL must name a SQLite file, as in sqlite:///flows.db.")
        try:
            self.engine = create_engine(url, connect_args={"timeout": _LOCK_SECONDS}, hide_parameters=True)
        except ArgumentError:
            raise StorageError("FLOWLOOM_DATABASE_URL is not a database URL such as sqlite:///flows.db.") from None
        event.listen(self.engine, "connect", _tune)
        # One thread for all runs: several would only sleep on each other's lock.
        self._thread = ThreadPoolExecutor(1, "flowloom-database")
        self._migrate()

    @contextmanager
    def transaction(self, *, exclusive: bool = False) -> Iterator[Connection]:
        """`exclusive` is for work that writes what it has just read."""
        try:
            with self.engine.begin() as connection:
                if exclusive:
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
        except IntegrityError:
            raise
        except DBAPIError as error:
            cure = "Check that its disk has room, that it may be written, and that no other program holds it open."
            raise StorageError(f"The database {self.engine.url.database} says: {error.orig}. {cure}") from None

    async def call(self, work: Callable[..., T], *arguments: Any) -> T:
        """Do a store's blocking work off the event loop. Once asked for, it is done even if the caller is cancelled."""
        return await asyncio.shield(asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments))

    def close(self) -> None:
        self._thread.shutdown()
        self.engine.dispose()

    def _migrate(self) -> None:
        known = sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
        with self.transaction() as connection:
            stamped = inspect(connection).has_table("alembic_version")
            version = connection.scalar(text("SELECT version_num FROM alembic_version")) if stamped else None
        if version == known[-1]:
            return
        if version and version not in known:
            raise StorageError(f"The database {self.engine.url.database} is from a newer Flowloom. Upgrade to open it.")
        from alembic import command
        from alembic.config import Config

        with self.transaction(exclusive=True) as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")


def _tune(connection: Any, _: Any) -> None:
    for pragma in ("journal_mode = WAL", "synchronous = NORMAL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


@cache
def upsert(table: Table, *keep: str) -> Insert:
    """An insert that replaces the row with the same key, apart from the columns to `keep`."""
    statement = sqlite.insert(table)
    changed = {c.name: statement.excluded[c.name] for c in table.columns if not c.primary_key and c.name not in keep}
    return statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=changed)
