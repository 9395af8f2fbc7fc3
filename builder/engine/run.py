"""One run of a flow, and where in it a step stands."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from builder.outline import Place
from nodes_library.journal import Entry, Journal
from nodes_library.services import Chat, Services, Turn

if TYPE_CHECKING:
    from builder.engine.program import Program
    from builder.engine.shortcuts import Earlier

Signal = Callable[[Entry, Literal["token", "restart", "progress"], str], None]
"""Hears what a running step has to show."""

SUBFLOW = "#"
"""In a journal key, marks where an included flow begins."""

_LAPS_AND_PARTS = re.compile(rf"[^/{SUBFLOW}]+\[\d+\]/|(?<={SUBFLOW})[^/]+")


def without_laps(key: str) -> str:
    """A journal key as `Chat.turns` names its step: the same in every item, round and call of an included flow."""
    return _LAPS_AND_PARTS.sub("", key)


@dataclass
class Run:
    services: Services
    chat: Chat
    journal: Journal = field(default_factory=Journal)
    signal: Signal = lambda *_: None
    retry_failed: bool = True
    """False when the run only goes on after an answer, which must not retry an unrelated failure."""
    files: list[dict[str, Any]] = field(default_factory=list)
    pins: Mapping[str, Any] = field(default_factory=dict)
    """Step id to the output that the step gives without running."""
    only: str | None = None
    """The key of the one step to run. What it reads is in the journal already."""
    max_model_calls: int | None = None
    model_calls: int = 0
    rejection: str | None = None
    standing_failures: set[str] = field(default_factory=set)
    earlier: "Earlier | None" = None


@dataclass(frozen=True, slots=True)
class Lap:
    """One item of a map, or one round of a repeat."""

    block: Place
    number: int
    item: Any = None


@dataclass(frozen=True, slots=True)
class Frame:
    """A flow being run for one message, inside some items and rounds."""

    run: Run
    program: "Program"
    message: Any
    inputs: Mapping[str, Any]
    chat: Chat
    base: str = ""
    laps: tuple[Lap, ...] = ()

    def key(self, place: Place) -> str:
        return self.base + "".join(f"{lap.block.id}[{lap.number}]/" for lap in self.laps) + place.id

    def entering(self, lap: Lap) -> "Frame":
        return replace(self, laps=(*self.laps, lap))

    def outside(self, loops: int) -> "Frame":
        """This frame with only its outermost `loops` laps."""
        return self if loops == len(self.laps) else replace(self, laps=self.laps[:loops])


class FlowState(TypedDict):
    """The graph's state. It stays this small however long the flow: outputs are in the journal."""

    previous: Any
    frame: Frame


class PassingChat:
    """A chat with no history, whose values last as long as the object."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}

    async def keep(self, name: str, value: Any) -> None:
        self.values[name] = value

    async def turns(self, step: str, most: int) -> list[Turn]:
        return []


@dataclass(frozen=True)
class InnerChat:
    """The chat as an included flow sees it: the same turns, and values of its own."""

    outer: Chat
    prefix: str

    @property
    def values(self) -> Mapping[str, Any]:
        kept = self.outer.values.items()
        return {name.removeprefix(self.prefix): value for name, value in kept if name.startswith(self.prefix)}

    async def keep(self, name: str, value: Any) -> None:
        await self.outer.keep(self.prefix + name, value)

    async def turns(self, step: str, most: int) -> list[Turn]:
        return await self.outer.turns(f"{self.prefix}/{step}", most)
