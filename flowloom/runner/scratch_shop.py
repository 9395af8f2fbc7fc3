"""A run's own copy of the sample shop, which its journal carries over a wait, a crash or a change of worker."""

from collections.abc import Iterable
from typing import Any

from nodes_library.journal import Entry
from nodes_library.tools.shop.memory import MemoryShop

_DETAIL = "shop"


class ScratchShop(MemoryShop):
    def __init__(self, entries: Iterable[Entry]) -> None:
        super().__init__()
        copies = [entry.detail[_DETAIL] for entry in entries if _DETAIL in entry.detail]
        last: dict[str, Any] = max(copies, key=lambda copy: copy["number"], default={"number": 0, "rows": []})
        self._number = last["number"]
        self._rows = self._noted = {(kind, key): record for kind, key, record in last["rows"]}

    def note(self, entry: Entry) -> None:
        """Put a copy into a finished entry that is about to be stored, if the shop has changed since the last one."""
        if entry.status == "done" and (rows := self._rows) != self._noted:
            self._number, self._noted = self._number + 1, rows
            entry.detail[_DETAIL] = {"number": self._number, "rows": [[*key, record] for key, record in rows.items()]}
