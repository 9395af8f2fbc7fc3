"""Files. Those with the same content share one copy of it and of its text."""

import re
import time
from typing import Any

from sqlalchemy import Text, cast, exists, select

from storage.database import Database, upsert
from storage.tables import chat_values, journal, named, runs
from storage.tables.documents import contents, documents, files

_MAY_NAME_FILES = (
    runs.c.options,
    runs.c.output,
    journal.c.output,
    journal.c.detail,
    chat_values.c.value,
    named.c.value,
)
_ID = re.compile(r"file-[0-9a-f]{32}")
_AT_ONCE = 500


class FileStore:
    def __init__(self, database: Database) -> None:
        self.database = database

    def add(self, file: dict[str, Any], digest: str, data: bytes, pages: list[str] | None) -> None:
        with self.database.transaction(exclusive=True) as connection:
            if not connection.scalar(select(contents.c.digest).filter_by(digest=digest)):
                connection.execute(upsert(contents, "data"), {"digest": digest, "data": data, "pages": pages})
            connection.execute(files.insert(), {**file, "digest": digest, "used": time.time()})

    def get(self, file_id: str) -> tuple[dict[str, Any], str] | None:
        """The file's id, name, type and size, and the digest of its content."""
        with self.database.transaction() as connection:
            row = connection.execute(files.select().filter_by(id=file_id)).mappings().first()
        return ({key: row[key] for key in ("id", "name", "type", "size")}, row["digest"]) if row else None

    def touch(self, file_id: str) -> None:
        with self.database.transaction() as connection:
            connection.execute(files.update().filter_by(id=file_id).values(used=time.time()))

    def content(self, digest: str) -> bytes:
        with self.database.transaction() as connection:
            return bytes(connection.execute(select(contents.c.data).filter_by(digest=digest)).scalar_one())

    def pages(self, digest: str) -> list[str] | None:
        with self.database.transaction() as connection:
            pages: list[str] | None = connection.scalar(select(contents.c.pages).filter_by(digest=digest))
        return pages

    def keep_pages(self, digest: str, pages: list[str]) -> None:
        with self.database.transaction() as connection:
            connection.execute(contents.update().filter_by(digest=digest).values(pages=pages))

    def remove_unused(self, before: float) -> int:
        """Remove the files from before a moment that no run, chat, pin or collection names. Returns how many."""
        old = (files.c.used < before, ~exists().where(documents.c.file == files.c.id))
        with self.database.transaction() as connection:
            unused = set(connection.scalars(select(files.c.id).where(*old)))
            for column in _MAY_NAME_FILES:
                if unused:
                    text = cast(column, Text)
                    for value in connection.scalars(
                        select(text).where(text.like("%file-%")), execution_options={"yield_per": 100}
                    ):
                        unused.difference_update(_ID.findall(value))
        ids = sorted(unused)
        return sum(self.remove(ids[at : at + _AT_ONCE], *old) for at in range(0, len(ids), _AT_ONCE))

    def remove(self, ids: list[str], *only_if: Any) -> int:
        with self.database.transaction(exclusive=True) as connection:
            gone = connection.scalars(
                files.delete().where(files.c.id.in_(ids), *only_if).returning(files.c.digest)
            ).all()
            unshared = ~exists().where(files.c.digest == contents.c.digest)
            connection.execute(contents.delete().where(contents.c.digest.in_(gone), unshared))
        return len(gone)
