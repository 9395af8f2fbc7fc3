"""A chat's values over time, read from what `set` steps left in journals."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from builder.engine.run import SUBFLOW
from nodes_library.journal import Entry
from nodes_library.services import Turn

KEPT = "value"
"""The part in which a `set` step has its value."""


def kept_name(key: str, detail: Mapping[str, Any]) -> str | None:
    """The name that a `KEPT` part's value has in the chat. An included flow's names start with the steps around it."""
    if "kept_as" not in detail:
        return None
    return "".join(re.findall(rf"[^/{SUBFLOW}]+{SUBFLOW}", key)) + str(detail["kept_as"])


class KeptValues:
    def __init__(self, first: Mapping[str, Any] | None = None, entries: Iterable[Entry] = ()) -> None:
        """`first` is what the chat held before any of the entries."""
        self._first = first or {}
        self._changes: dict[str, list[Entry]] = {}
        kept = (entry for entry in entries if entry.part == KEPT and entry.status == "done")
        for entry in sorted(kept, key=_settled):
            if name := kept_name(entry.key, entry.detail):
                self._changes.setdefault(name, []).append(entry)

    def at(self, moment: float) -> dict[str, Any]:
        values = dict(self._first)
        for name, changes in self._changes.items():
            if count := bisect_left(changes, moment, key=_settled):
                values[name] = changes[count - 1].output
        return values


def _settled(entry: Entry) -> float:
    return entry.started + entry.seconds


@dataclass
class PastChat:
    """The chat's values at one moment, worked out only if something reads them."""

    kept: KeptValues
    moment: float

    @cached_property
    def values(self) -> dict[str, Any]:
        return self.kept.at(self.moment)

    async def keep(self, name: str, value: Any) -> None:
        self.values[name] = value

    async def turns(self, step: str, most: int) -> list[Turn]:
        return []
