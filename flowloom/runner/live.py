"""A run while it is going: its journal, which stores and announces each entry, and its chat."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterable
from dataclasses import fields
from typing import Any

from builder.engine.program import Program
from builder.engine.run import SUBFLOW
from flowloom.runner.events import Event, Narrator
from nodes_library.journal import Entry, Journal
from nodes_library.services import Turn
from nodes_library.values import as_text
from storage.chats import ChatStore
from storage.runs import RunStore, StoredRun

_ENTRY_FIELDS = [field.name for field in fields(Entry)]
_LAPS_AND_PARTS = re.compile(rf"[^/{SUBFLOW}]+\[\d+\]/|(?<={SUBFLOW})[^/]+")


def as_row(entry: Entry) -> dict[str, Any]:
    return {name: getattr(entry, name) for name in _ENTRY_FIELDS}


class Live(Journal):
    def __init__(self, run: StoredRun, program: Program, store: RunStore, entries: Iterable[Entry] = ()) -> None:
        super().__init__(entries)
        self.run, self.program, self.store = run, program, store
        self.writing: dict[str, list[str]] = {}
        """What each running step has written so far, by journal key."""
        self.progress: dict[str, str] = {}
        self._narrator = Narrator(program)
        self.events = list(self._narrator.replay(entry for entry in self.entries.values() if entry.status == "done"))
        self._news: asyncio.Event | None = None

    def add(self, entry: Entry) -> None:
        super().add(entry)
        if entry.status == "running":
            self.announce(*self._narrator.tell(entry))

    async def save(self, entry: Entry) -> None:
        try:
            await self.store.database.call(self.store.save_entry, self.run.id, as_row(entry))
        finally:
            if not entry.part:
                self.writing.pop(entry.key, None)
                self.progress.pop(entry.key, None)
            self.announce(*self._narrator.tell(entry))

    def signal(self, entry: Entry, kind: str, text: str) -> None:
        if kind == "progress":
            self.progress[entry.key] = text
            if SUBFLOW not in entry.key:
                self.announce({"type": "step", "step": entry.step, "status": "running", "progress": text})
            return
        self.progress.pop(entry.key, None)
        if kind == "token":
            self.writing.setdefault(entry.key, []).append(text)
        elif not self.writing.pop(entry.key, None):
            return
        self.announce({"type": kind, "step": entry.step, "key": entry.key, "text": text})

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
        await self.store.database.call(self.store.keep, self.run.flow, self.run.chat, name, value)

    async def turns(self, step: str, most: int) -> list[Turn]:
        run = self.run
        if run.chat == run.id:
            return []
        step_id = step.rpartition("/")[2]
        stored = await self.store.database.call(self.store.turns, run.flow, run.chat, run.started, step_id, most)
        turns = []
        for turn in stored:
            own = [detail for key, detail in turn.details.items() if _LAPS_AND_PARTS.sub("", key) == step]
            turns.append(Turn(turn.message, as_text(turn.output), own[-1].get("calls", []) if own else []))
        return turns
