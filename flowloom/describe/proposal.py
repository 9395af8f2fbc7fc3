"""A flow that a model proposes, and how far the model has got with it."""

from dataclasses import dataclass, field

from builder.checks import Problem
from builder.tree import Document
from flowloom.describe.hosts import Call


@dataclass(frozen=True)
class Proposal:
    base: Document | None
    """The flow that it changes. None for a new one."""
    document: Document
    problems: list[Problem]
    """Those that the model could not repair, or that the flow had before."""
    calls: list[Call]
    put_back: list[str]
    """The unknown steps and settings that the model dropped or changed, and that are as they were again."""
    model: str
    answers: int
    tokens: int


@dataclass
class Progress:
    """Written on the event loop, and read by whoever is waiting."""

    doing: str = "Asking the model…"
    pieces: list[str] = field(default_factory=list)

    def say(self, doing: str) -> None:
        self.doing = doing

    def stream(self, text: str) -> None:
        self.pieces.append(text)

    def restart_stream(self) -> None:
        self.pieces = []
