"""Document collections: their documents' passages and words, and each model's vectors of them."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, func, select

from storage.database import Database, upsert
from storage.tables.documents import collections, documents, files, vectors


@dataclass(frozen=True)
class Listed:
    file: str
    name: str
    size: int
    pages: int
    scans: int
    models: list[str]
    """Those that have read its meaning."""


class DocumentStore:
    def __init__(self, database: Database) -> None:
        self.database = database

    def counts(self) -> dict[str, int]:
        """How many documents each collection has."""
        query = select(collections.c.name, func.count(documents.c.file)).select_from(collections.outerjoin(documents))
        with self.database.transaction() as connection:
            return {name: count for name, count in connection.execute(query.group_by(collections.c.name))}

    def stamp(self, collection: str) -> str | None:
        with self.database.transaction() as connection:
            stamp: str | None = connection.scalar(select(collections.c.stamp).filter_by(name=collection))
        return stamp

    def create(self, collection: str) -> None:
        with self.database.transaction() as connection:
            _stamp(connection, collection)

    def delete(self, collection: str) -> list[str]:
        """Returns the files that were in it."""
        with self.database.transaction(exclusive=True) as connection:
            gone = connection.scalars(
                documents.delete().filter_by(collection=collection).returning(documents.c.file)
            ).all()
            connection.execute(collections.delete().filter_by(name=collection))
        return list(gone)

    def put(self, collection: str, name: str, document: dict[str, Any] | None) -> list[str]:
        """Replace the document of that name, or with None remove it. Returns the file that was there."""
        with self.database.transaction(exclusive=True) as connection:
            _stamp(connection, collection)
            old = documents.delete().filter_by(collection=collection, name=name).returning(documents.c.file)
            gone = connection.scalars(old).all()
            if document:
                connection.execute(documents.insert(), {"collection": collection, "name": name, **document})
        return list(gone)

    def listed(self, collection: str) -> list[Listed]:
        own = documents.c.collection == collection
        query = select(documents.c.file, documents.c.name, files.c.size, documents.c.pages, documents.c.scans)
        with self.database.transaction() as connection:
            rows = connection.execute(query.join(files).where(own).order_by(documents.c.name))
            found = {row.file: Listed(**row._mapping, models=[]) for row in rows}
            for file, model in connection.execute(select(vectors.c.file, vectors.c.model).join(documents).where(own)):
                if file in found:
                    found[file].models.append(model)
        return list(found.values())

    def load(self, file_ids: Collection[str]) -> list[tuple[Any, dict[str, bytes]]]:
        """The rows of these documents, each with its vectors by model."""
        loaded = []
        with self.database.transaction() as connection:
            for file in file_ids:
                if row := connection.execute(documents.select().filter_by(file=file)).first():
                    kept = connection.execute(select(vectors.c.model, vectors.c.data).filter_by(file=file))
                    loaded.append((row, {model: data for model, data in kept}))
        return loaded

    def vectors(self, file: str, model: str) -> bytes | None:
        """Those of this file, or of any other with the same content."""
        digest = select(files.c.digest).filter_by(id=file).scalar_subquery()
        query = select(vectors.c.data).join(files, files.c.id == vectors.c.file)
        with self.database.transaction() as connection:
            data: bytes | None = connection.scalar(
                query.where(files.c.digest == digest, vectors.c.model == model).limit(1)
            )
        return data

    def keep_vectors(self, file: str, model: str, data: bytes) -> None:
        with self.database.transaction(exclusive=True) as connection:
            if collection := connection.scalar(select(documents.c.collection).filter_by(file=file)):
                connection.execute(upsert(vectors), {"file": file, "model": model, "data": data})
                _stamp(connection, collection)


def _stamp(connection: Connection, collection: str) -> None:
    connection.execute(upsert(collections), {"name": collection, "stamp": secrets.token_hex(8)})
