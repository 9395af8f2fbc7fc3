"""Small JSON records kept by name: connections, tools and preferences."""

from typing import Any

from sqlalchemy import select

from storage.database import Database, upsert
from storage.tables import named


class NamedStore:
    def __init__(self, database: Database, kind: str) -> None:
        self.database = database
        self.kind = kind

    def all(self) -> dict[str, Any]:
        query = select(named.c.name, named.c.value).where(named.c.kind == self.kind).order_by(named.c.name)
        with self.database.transaction() as connection:
            return {name: value for name, value in connection.execute(query)}

    def put(self, name: str, value: Any) -> None:
        with self.database.transaction() as connection:
            connection.execute(upsert(named), {"kind": self.kind, "name": name, "value": value})

    def delete(self, name: str) -> None:
        with self.database.transaction() as connection:
            connection.execute(named.delete().filter_by(kind=self.kind, name=name))
