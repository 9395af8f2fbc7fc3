"""What a run has to show while it is going: its entries so far, the text being written, and its events."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from builder.engine.program import Program
from builder.engine.run import SUBFLOW
from flowloom.runner.events import Event, Narrator
from nodes_library.journal import Entry, Journal


@dataclass(frozen=True)
class Picture:
    """A run at one moment. Of a worker's run, the entries hold only what is shown along the way."""

    entries: list[Entry]
    writing: dict[str, str] = field(default_factory=dict)
    """What each running step has written so far, by journal key."""
    progress: dict[str, str] = field(default_factory=dict)
    queued: bool = False
    """No worker has taken it yet."""


class Showing(Journal):
    def __init__(self, program: Program, entries: Iterable[Entry] = ()) -> None:
        super().__init__(entries)
        self.program = program
        self.writing: dict[str, list[str]] = {}
        self.progress: dict[str, str] = {}
        self._narrator = Narrator(program)
        self.events = list(self._narrator.replay(entry for entry in self.entries.values() if entry.status == "done"))

    def add(self, entry: Entry) -> None:
        super().add(entry)
        if entry.status == "running":
            self.announce(*self._narrator.tell(entry))

    def settle(self, entry: Entry) -> None:
        self.entries[entry.key, entry.part] = entry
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

    def picture(self) -> Picture:
        """Any thread may call this."""
        writing = {key: "".join(pieces) for key, pieces in list(self.writing.items())}
        return Picture(list(self.entries.values()), writing, dict(self.progress))
