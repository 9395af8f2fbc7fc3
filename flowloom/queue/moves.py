"""A worker notes each change in what its run shows, and a watcher makes the same changes to a mirror."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from builder.engine.program import Program
from flowloom.runner.events import Event
from flowloom.runner.live import Live, as_row
from flowloom.runner.showing import Showing
from nodes_library.journal import Entry
from storage.database import StorageError, outlasting
from storage.feed import FeedStore, News
from storage.runs import RunStore, StoredRun

_GATHER_SECONDS = 0.03
_SHOWN = {"said", "question", "fell_back", "why", "error", "cost", "pinned", "reused"}
"""The details that are shown while a run is going. Prompts and outputs stay in the journal."""


def _slim(entry: Entry) -> dict[str, Any]:
    detail = {name: value for name, value in entry.detail.items() if name in _SHOWN}
    shown = entry.part == "route" or "question" in detail
    return as_row(entry) | {"detail": detail, "output": entry.output if shown else None}


class Sender:
    """Writes the moves of all of a worker's runs together."""

    def __init__(self, feed: FeedStore) -> None:
        self.feed = feed
        self._pending: dict[tuple[str, int], list[Any]] = {}
        self._soon: asyncio.Task[None] | None = None
        self._writing = asyncio.Lock()

    def note(self, run: StoredRun, *move: Any) -> None:
        self._pending.setdefault((run.id, run.attempt), []).append(move)
        if not self._soon or self._soon.done():
            self._soon = asyncio.create_task(self._keep_sending())

    async def _keep_sending(self) -> None:
        while self._pending:
            await asyncio.sleep(_GATHER_SECONDS)
            with suppress(StorageError):
                await outlasting(self.send)

    async def send(self) -> None:
        async with self._writing:
            pending, self._pending = self._pending, {}
            try:
                if pending:
                    await self.feed.database.call(self.feed.add, [(*key, moves) for key, moves in pending.items()])
            except StorageError as error:
                # Moves that the database refuses are dropped: the journal has all that must last.
                if error.away:
                    self._pending |= {key: moves + self._pending.get(key, []) for key, moves in pending.items()}
                    raise


class Sending(Live):
    def __init__(
        self, run: StoredRun, program: Program, store: RunStore, entries: Iterable[Entry], sender: Sender
    ) -> None:
        super().__init__(run, program, store, entries)
        self._sender = sender
        sender.note(run, "begin", [_slim(entry) for entry in self.entries.values()])

    def add(self, entry: Entry) -> None:
        super().add(entry)
        self._sender.note(self.run, "add", _slim(entry))

    def settle(self, entry: Entry) -> None:
        super().settle(entry)
        self._sender.note(self.run, "settle", _slim(entry))

    def signal(self, entry: Entry, kind: str, text: str) -> None:
        self._sender.note(self.run, "signal", entry.key, entry.step, kind, text)

    async def flush(self) -> None:
        await self._sender.send()


class Mirror:
    def __init__(self, program: Program) -> None:
        self.showing = Showing(program)
        self.seen = 0

    def follow(self, news: News) -> list[Event]:
        """If the attempt begins with these moves, this returns the events of what was done before it."""
        self.seen, earlier = news.seen, list[Event]()
        for kind, *given in news.moves:
            if kind == "begin":
                self.showing = Showing(self.showing.program, (Entry(**row) for row in given[0]))
                earlier, self.showing.events = self.showing.events, []
            elif kind == "signal":
                self.showing.signal(Entry(*given[:2]), *given[2:])
            else:
                (self.showing.add if kind == "add" else self.showing.settle)(Entry(**given[0]))
        return earlier

    def cut_off(self) -> None:
        """Take back the half-written text, and stop the steps that the worker will not report on."""
        for entry in list(self.showing.entries.values()):
            if entry.status == "running":
                self.showing.signal(entry, "restart", "")
                entry.status = "stopped"
                self.showing.settle(entry)
