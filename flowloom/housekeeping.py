"""Backup, restore, the removal of old runs, and the chores that a server does by itself."""

import asyncio
import logging
import shutil
import time
from collections.abc import Awaitable, Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import SecretStr

from flowloom.config import Config
from flowloom.documents import Files
from flowloom.vault import Vault
from nodes_library.errors import FlowloomError
from storage import backup, retention
from storage.database import Database, StorageError
from storage.named import NamedStore
from storage.presence import FilePresence

if TYPE_CHECKING:
    from flowloom.studio import Studio

_RECOVER_SECONDS = 2.0
_PRUNE_SECONDS = 3600.0
_DAY = 86_400
_NOTES = "housekeeping"
_CAUGHT = (
    "This run was going on when the backup was made. Its later steps may have run since: check before you resume it."
)


class Housekeeping:
    def __init__(self, studio: "Studio") -> None:
        self.studio = studio
        self._chores: list[asyncio.Task[None]] = []
        self._restored: object = None

    def back_up(self, file: Path | None = None, *, with_key: bool = False) -> Path:
        """It blocks. `file` may be a folder."""

        def add_key(copy: Database) -> None:
            NamedStore(copy, _NOTES).put("master_key", self.studio.vault.secret)

        file = file or self.studio.config.backups
        if file.is_dir() or file == self.studio.config.backups:
            file = backup.new_name(file, "flowloom")
        backup.write(self.studio.database, file, add_key if with_key else None)
        return file

    async def prune(self, days: float) -> int:
        """Remove the runs that have been over for this long, and return how many."""
        batches, removed = retention.remove_before(self.studio.database, time.time() - days * _DAY), 0
        while (count := await asyncio.to_thread(next, batches, None)) is not None:
            removed += count
            await asyncio.sleep(0.01)  # SQLite's lock is not fair, so other writers need a gap.
        self.studio.programs.forget()
        await self._remove_files()
        return removed

    async def start(self) -> None:
        await asyncio.to_thread(self.studio.runs.owners.presence.tidy)
        await _attempt(self._recover)
        self._chores.append(asyncio.create_task(_repeat(self._recover, _RECOVER_SECONDS, _RECOVER_SECONDS)))
        self._chores.append(asyncio.create_task(_repeat(self._remove_files, _PRUNE_SECONDS / 6, _DAY)))
        if days := self.studio.config.keep_days:
            self._chores.append(
                asyncio.create_task(_repeat(lambda: self.prune(days), _RECOVER_SECONDS, _PRUNE_SECONDS))
            )

    async def _remove_files(self) -> None:
        await asyncio.to_thread(self.studio.part(Files).remove_unused)

    async def _recover(self) -> None:
        notes = await self.studio.database.call(NamedStore(self.studio.database, _NOTES).all)
        if notes.get("restored") != self._restored:
            self._restored = notes.get("restored")
            await asyncio.to_thread(self.studio.toolbox.reload)
        await self.studio.runs.recover()

    async def aclose(self) -> None:
        for chore in self._chores:
            chore.cancel()
        await asyncio.gather(*self._chores, return_exceptions=True)


async def _repeat(chore: Callable[[], Awaitable[object]], first: float, every: float) -> None:
    await asyncio.sleep(first)
    while True:
        await _attempt(chore)
        await asyncio.sleep(every)


async def _attempt(chore: Callable[[], Awaitable[object]]) -> None:
    try:
        await chore()
    except (StorageError, FlowloomError) as error:
        logging.getLogger(__name__).warning("%s", error)
    except Exception:
        logging.getLogger(__name__).exception("A chore hit an unexpected error")


def sealed_keys(database: Database) -> dict[str, dict[str, Any]]:
    """The saved connections that have a key."""
    return {name: record for name, record in NamedStore(database, "connection").all().items() if record["key"]}


def unreadable_keys(database: Database, vault: Vault) -> list[str]:
    return [name for name, each in sealed_keys(database).items() if vault.open(each["key"], each["base_url"]) is None]


@dataclass(frozen=True)
class Restored:
    earlier: Path
    """Where what was replaced has been saved."""
    unreadable: list[str]
    """The connections whose keys were sealed with a master key that is not at hand."""


def restore(config: Config, file: Path, key_file: Path | None = None) -> Restored:
    """It needs no `Studio`, so that it works on a damaged database too."""
    home = config.make_home()
    vault = Vault(home / "secret.key", config.secret_key)
    earlier = backup.new_name(config.backups, "before-restore")
    with backup.opened(file, home) as copy:
        notes = NamedStore(copy, _NOTES)
        inside = notes.all().get("master_key")
        notes.delete("master_key")
        notes.put("restored", time.time())
        if old := Vault(key_file) if key_file else inside and Vault(vault.key_file, SecretStr(inside)):
            for name, record in sealed_keys(copy).items():
                if key := old.open(record["key"], record["base_url"]):
                    NamedStore(copy, "connection").put(name, record | {"key": vault.seal(key, record["base_url"])})
        unreadable = unreadable_keys(copy, vault)
        try:
            _replace(config, copy, earlier)
        except StorageError as error:
            if not error.unreadable_file:
                raise
            _set_aside(error.unreadable_file, earlier, home)
            _replace(config, copy, None)
    return Restored(earlier, unreadable)


def _replace(config: Config, copy: Database, earlier: Path | None) -> None:
    with closing(Database(config.database, config.backups)) as database:
        backup.restore(copy, database, earlier, _CAUGHT)


def _set_aside(file: Path, to: Path, home: Path) -> None:
    with closing(FilePresence(home / "processes")) as presence:
        if presence.others():
            raise FlowloomError(f"The database {file} cannot be read. Stop Flowloom, then restore again.")
    to.parent.mkdir(exist_ok=True)
    for ending in ("-wal", "-shm", ""):
        if (part := Path(f"{file}{ending}")).exists():
            shutil.move(part, f"{to}{ending}")
