"""Backup and restore. They need no `Studio`, so they work on a database that is damaged or takes no writes."""

import os
import shutil
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import SecretStr

from flowloom.config import Config
from flowloom.sealed_runs import reseal
from flowloom.vault import Vault
from nodes_library.errors import FlowloomError
from storage import backup, schema
from storage.database import Database, StorageError
from storage.named import NamedStore
from storage.presence import FilePresence

_NOTES = "housekeeping"
_CAUGHT = (
    "This run was going on when the backup was made. Its later steps may have run since: check before you resume it."
)


def sealed_keys(database: Database) -> dict[str, dict[str, Any]]:
    """The saved connections that have a key."""
    return {name: record for name, record in NamedStore(database, "connection").all().items() if record["key"]}


def unreadable_keys(database: Database, vault: Vault) -> list[str]:
    return [name for name, each in sealed_keys(database).items() if vault.open(each["key"], each["base_url"]) is None]


@dataclass(frozen=True)
class BackedUp:
    file: Path
    needs: str | None
    """Where the master key is, if there is one and the backup lacks it."""


def back_up(config: Config, to: str | Path | None = None, *, with_key: bool = False) -> BackedUp:
    """`to` is a file or a folder. The database is only read, so one of an earlier release stays as it is."""
    vault = Vault(config.backups.with_name("secret.key"), config.secret_key)
    key_in_use = config.secret_key or vault.key_file.exists()

    def add_key(copy: Database) -> None:
        NamedStore(copy, _NOTES).put("master_key", vault.secret)

    file = Path(os.path.expanduser(to or config.backups))
    if not to or os.path.isdir(file) or str(to).endswith(("/", os.sep)):
        file = backup.new_name(file, "flowloom")
    with closing(Database(config.database, migrate=False)) as database:
        if (database.file and not os.path.exists(database.file)) or not schema.checked_version(database):
            cure = "Check that FLOWLOOM_HOME and FLOWLOOM_DATABASE_URL are the same as for the server."
            raise FlowloomError(f"There is nothing to back up: Flowloom has never used {database.name}. {cure}")
        backup.write(database, file, add_key if with_key and key_in_use else None)
        where = "FLOWLOOM_SECRET_KEY" if config.secret_key else str(vault.key_file)
        return BackedUp(file, where if key_in_use and not with_key else None)


@dataclass(frozen=True)
class Restored:
    earlier: Path
    """Where what was replaced has been saved."""
    unreadable: list[str]
    """The connections whose keys were sealed with a master key that is not at hand."""


def restore(config: Config, file: Path, key_file: Path | None = None) -> Restored:
    file, home = Path(os.path.expanduser(file)), config.make_home()
    if not os.path.isfile(file):
        raise FlowloomError(_no_backup(file, config.backups))
    given = key_file.read_text("utf-8-sig", "replace").strip() if key_file else None
    if given == "":
        raise FlowloomError(f"The key file {key_file} is empty. Nothing changed.")
    vault = Vault(home / "secret.key", config.secret_key)
    earlier = backup.new_name(config.backups, "before-restore")
    with backup.opened(file, home) as copy:
        notes = NamedStore(copy, _NOTES)
        inside = notes.all().get("master_key")
        notes.delete("master_key")
        for secret in filter(None, [given, inside]):
            old = Vault(vault.key_file, SecretStr(secret))
            reseal(copy, old, vault)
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


def _no_backup(given: Path, backups: Path) -> str:
    if os.path.isdir(given):
        newest = max(filter(os.path.isfile, given.glob("*.db")), key=os.path.getmtime, default=None)
        return f"{given} is a folder. Name the backup's file" + (f", such as the newest: {newest}" if newest else ".")
    meant = backups / given.name
    return f"There is no file {given}." + (f" Did you mean {meant}?" if os.path.isfile(meant) else "")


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
