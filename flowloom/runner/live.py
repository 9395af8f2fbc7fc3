"""A run while it is going in this process: its journal, which stores each entry, and its chat."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import fields
from typing import Any

from builder.engine.program import Program
from builder.engine.run import without_laps
from flowloom.runner.events import Event
from flowloom.runner.scratch_shop import ScratchShop
from flowloom.runner.showing import Showing
from nodes_library.halts import Halt
from nodes_library.journal import Entry
from nodes_library.services import Turn
from nodes_library.values import as_text
from storage.chats import ChatStore
from storage.database import StorageError
from storage.runs import Row, RunStore, StoredRun

_ENTRY_FIELDS = [field.name for field in fields(Entry)]


class StorageHalt(StorageError, Halt):
    """The application's storage errors. In a step they are no failure of the step: no retry or fallback hides one."""

    weight = 5


class Superseded(Halt):
    """The run was stopped, deleted or taken over by another process."""

    weight = 6


def as_row(entry: Entry) -> dict[str, Any]:
    return {name: getattr(entry, name) for name in _ENTRY_FIELDS}


class Live(Showing):
    def __init__(self, run: StoredRun, program: Program, store: RunStore, entries: Iterable[Entry] = ()) -> None:
        super().__init__(program, entries)
        self.run, self.store = run, store
        self.unsaved: dict[tuple[str, str], Entry] = {}
        """What the database did not take. It is stored with the run's end."""
        self.shop = ScratchShop(self.entries.values()) if run.options.get("scratch_shop") else None
        self._trouble: Exception | None = None
        self._news: asyncio.Event | None = None

    async def save(self, entry: Entry) -> None:
        if self.shop:
            self.shop.note(entry)
        try:
            await self._store(self.store.save_entry, as_row(entry))
        except (StorageError, Superseded):
            self.unsaved[entry.key, entry.part] = entry
            raise
        finally:
            self.settle(entry)

    async def mark(self, entry: Entry) -> None:
        await self._store(self.store.mark_entry, as_row(entry) | {"detail": dict(entry.detail)})

    async def _store(self, write: Callable[[StoredRun, Row], bool], row: Row) -> None:
        if not self._trouble:
            try:
                if await self.store.database.call(write, self.run, row):
                    return
                self._trouble = Superseded()
            except StorageError as error:
                self._trouble = error
        raise self._trouble.with_traceback(None)

    async def mend(self) -> None:
        """After a write that failed: store what was held back, and take writes again."""
        if isinstance(self._trouble, StorageError):
            rows = [*map(as_row, self.unsaved.values())]
            if await self.store.database.call(self.store.finish, self.run, rows) != "kept":
                raise Superseded
            self.unsaved, self._trouble = {}, None

    async def flush(self) -> None:
        """Returns once watchers in other processes can see all that has happened."""

    def announce(self, *events: Event) -> None:
        self.events += events
        if self._news and events:
            self._news.set()
            self._news = None

    async def watch(self) -> AsyncIterator[list[Event]]:
        """All events from the first, in batches, up to and including `end`."""
        seen = 0
        while not seen or self.events[seen - 1]["type"] != "end":
            if seen == len(self.events):
                self._news = self._news or asyncio.Event()
                await self._news.wait()
            batch = self.events[seen:]
            seen += len(batch)
            yield batch


class StoredChat:
    def __init__(self, store: ChatStore, run: StoredRun, values: dict[str, Any]) -> None:
        self.store, self.run, self.values = store, run, values

    async def keep(self, name: str, value: Any) -> None:
        self.values[name] = value
        if not await self.store.database.call(self.store.keep, self.run, name, value):
            raise Superseded

    async def turns(self, step: str, most: int) -> list[Turn]:
        run = self.run
        turns = [Turn(message, answer) for message, answer in run.options.get("earlier", [])]
        if run.chat == run.id:
            return turns[-most:]
        step_id = step.rpartition("/")[2]
        stored = await self.store.database.call(self.store.turns, run.flow, run.chat, run.started, step_id, most)
        for turn in stored:
            own = [detail for key, detail in turn.details.items() if without_laps(key) == step]
            detail = own[-1] if own else {}
            turns.append(Turn(turn.message, as_text(turn.output), detail.get("calls", []), detail.get("files", [])))
        return turns[-most:]
