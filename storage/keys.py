"""API keys, of which only a digest is kept."""

import time
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import bindparam

from storage.database import Database, StorageError
from storage.tables.sharing import api_keys

_FIND = api_keys.select().where(api_keys.c.digest == bindparam("digest"))
_USE_NOTED_EVERY = 60


@dataclass(frozen=True)
class StoredKey:
    id: str
    digest: str
    name: str
    ending: str
    flow: str | None
    created: float
    used: float | None = None


class KeyStore:
    def __init__(self, database: Database) -> None:
        self.database = database

    def add(self, key: StoredKey) -> None:
        with self.database.transaction() as connection:
            connection.execute(api_keys.insert(), vars(key))

    def all(self) -> list[StoredKey]:
        """Newest first."""
        with self.database.transaction() as connection:
            rows = connection.execute(api_keys.select().order_by(api_keys.c.created.desc()))
            return [StoredKey(**row) for row in rows.mappings()]

    def use(self, digest: str) -> StoredKey | None:
        """The key with this digest, noting to the minute that it was used."""
        with self.database.transaction() as connection:
            row = connection.execute(_FIND, {"digest": digest}).mappings().first()
        if row and time.time() - (row["used"] or 0) > _USE_NOTED_EVERY:
            # A database that takes no writes can still be read.
            with suppress(StorageError), self.database.transaction() as connection:
                connection.execute(api_keys.update().filter_by(id=row["id"]).values(used=time.time()))
        return StoredKey(**row) if row else None

    def delete(self, key_id: str) -> bool:
        with self.database.transaction() as connection:
            return bool(connection.execute(api_keys.delete().filter_by(id=key_id)).rowcount)
