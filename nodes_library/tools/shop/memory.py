"""A shop that lives in memory, for flows that run without the application's database."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from threading import Lock
from typing import Any


class MemoryRecords:
    def __init__(self, rows: dict[tuple[str, str], dict[str, Any]]) -> None:
        self.rows = rows

    def get(self, kind: str, key: str) -> dict[str, Any] | None:
        return deepcopy(self.rows.get((kind, key)))

    def all(self, kind: str) -> list[dict[str, Any]]:
        return [deepcopy(record) for (own, _), record in self.rows.items() if own == kind]

    def put(self, kind: str, key: str, record: dict[str, Any]) -> None:
        self.rows[kind, key] = deepcopy(record)

    def clear(self) -> None:
        self.rows.clear()


class MemoryShop:
    def __init__(self) -> None:
        self._rows: dict[tuple[str, str], dict[str, Any]] = {}
        self._lock = Lock()

    @contextmanager
    def transaction(self) -> Iterator[MemoryRecords]:
        with self._lock:
            draft = MemoryRecords(dict(self._rows))
            yield draft
            self._rows = draft.rows
