"""The step journal: every output of a run. It is the checkpoint that a run resumes from, and its trace."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal["running", "done", "waiting", "failed", "rejected", "stopped"]

EARLIER_SECONDS = "earlier_seconds"
"""The detail of a step that was taken up again: how long it had run by then. Its start is set back by that much."""


@dataclass(slots=True)
class Entry:
    """One step in one item and round, or one part of its work, such as a model or tool call."""

    key: str
    """The step's id behind the items, rounds and sub-flows around it, as in `each[2]/polish[1]/draft`."""
    step: str
    part: str = ""
    status: Status = "running"
    output: Any = None
    detail: dict[str, Any] = field(default_factory=dict)
    """JSON for the trace: the route taken, the request sent, the error, the question asked."""
    started: float = 0.0
    seconds: float = 0.0
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class Journal:
    """Keeps entries in memory. The application extends `save` to store them too."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries = {(entry.key, entry.part): entry for entry in entries}

    def get(self, key: str, part: str = "") -> Entry | None:
        return self.entries.get((key, part))

    def add(self, entry: Entry) -> None:
        self.entries[entry.key, entry.part] = entry

    async def save(self, entry: Entry) -> None:
        """Called when an entry is settled. Nothing that depends on it starts before this returns."""

    async def mark(self, entry: Entry) -> None:
        """Called with a running entry just before its work changes something outside. That waits until this returns."""
