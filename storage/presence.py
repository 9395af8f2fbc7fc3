"""Tells which processes are alive. Each holds a lock, which is let go of however the process ends."""

import secrets
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection, func, select
from sqlalchemy.exc import DBAPIError

from storage.database import Database


class FilePresence:
    """For SQLite, whose processes share a machine."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.me = folder, secrets.token_hex(8)
        self._lock = FileLock(folder / self.me, thread_local=False)
        self._lock.acquire()

    def alive(self, process: str) -> bool:
        try:
            with FileLock(self.folder / process, blocking=False):
                return False
        except Timeout:
            return True

    def others(self) -> list[str]:
        return [path.name for path in self.folder.iterdir() if path.name != self.me and self.alive(path.name)]

    def renew(self) -> None:
        """A file lock cannot be lost."""

    def tidy(self) -> None:
        for path in self.folder.iterdir():
            with suppress(OSError):
                # A new file may be about to be locked.
                if time.time() - path.stat().st_mtime > 60 and path.name != self.me and not self.alive(path.name):
                    path.unlink()

    def close(self) -> None:
        self._lock.release()
        with suppress(OSError):
            (self.folder / self.me).unlink()


class PostgresPresence:
    """An advisory lock, on a connection kept for it."""

    def __init__(self, database: Database) -> None:
        self.database, self.me = database, secrets.token_hex(8)
        self._holder: Connection | None = None
        self.renew()

    def alive(self, process: str) -> bool:
        with self.database.transaction() as connection:
            return not connection.scalar(
                select(func.pg_try_advisory_xact_lock_shared(func.hashtextextended(process, 0)))
            )

    def renew(self) -> None:
        """Take the lock again if the connection was cut."""
        if self._holder:
            with suppress(DBAPIError):
                self._holder.execute(select(1))
                return
            self.close()
        try:
            self._holder = self.database.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
            self._holder.execute(select(func.pg_advisory_lock(func.hashtextextended(self.me, 0))))
        except DBAPIError as error:
            self.close()
            raise self.database.explain(error.orig) from None

    def tidy(self) -> None:
        """These locks leave nothing behind."""

    def close(self) -> None:
        if holder := self._holder:
            self._holder = None
            holder.invalidate()
            holder.close()


Presence = FilePresence | PostgresPresence
