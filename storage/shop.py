"""The sample shop's records."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, func, select

from storage.database import Database, upsert
from storage.tables import shop


class ShopRecords:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def get(self, kind: str, key: str) -> dict[str, Any] | None:
        record: dict[str, Any] | None = self.connection.scalar(select(shop.c.record).filter_by(kind=kind, key=key))
        return record

    def all(self, kind: str) -> list[dict[str, Any]]:
        return list(self.connection.scalars(select(shop.c.record).filter_by(kind=kind).order_by(shop.c.position)))

    def put(self, kind: str, key: str, record: dict[str, Any]) -> None:
        position = self.connection.scalar(select(func.count()).where(shop.c.kind == kind))
        row = {"kind": kind, "key": key, "position": position, "record": record}
        self.connection.execute(upsert(shop, "position"), row)

    def clear(self) -> None:
        self.connection.execute(shop.delete())


class ShopStore:
    def __init__(self, database: Database) -> None:
        self.database = database

    @contextmanager
    def transaction(self) -> Iterator[ShopRecords]:
        with self.database.transaction(exclusive=True) as connection:
            yield ShopRecords(connection)
