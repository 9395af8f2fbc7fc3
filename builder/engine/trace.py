"""Works out from a run's journal what each step was given, so that no input has to be stored."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, Any, cast

from builder.engine.kept_values import KeptValues, PastChat
from builder.engine.run import SUBFLOW, Frame, Lap, Run
from builder.engine.scope import Scope
from builder.engine.spots import Spot
from builder.outline import Place
from nodes_library.journal import Entry, Journal
from nodes_library.services import Services

if TYPE_CHECKING:
    from builder.engine.program import Program

GIVEN = "given"
"""The part that holds what arrives at a step that is tried alone."""


class NotReached(LookupError):
    """The journal does not have what would have arrived at the step."""


@dataclass
class Trace:
    program: "Program"
    journal: Journal
    message: Any
    inputs: Mapping[str, Any]
    kept: KeptValues = field(default_factory=KeptValues)
    files: list[dict[str, Any]] = field(default_factory=list)
    services: Services | None = None
    """Needed only to read `files`."""

    def spot(self, key: str) -> Spot:
        return Spot.of(self.program.plan, key)

    @cached_property
    def _work(self) -> dict[str, list[Entry]]:
        work: dict[str, list[Entry]] = {}
        for entry in sorted(self.journal.entries.values(), key=lambda entry: entry.started):
            work.setdefault(entry.key.partition(SUBFLOW)[0], []).append(entry)
        return work

    def work(self, key: str) -> list[Entry]:
        """A step's own entry, its parts, and the entries of the flows that it ran, oldest first."""
        return self._work.get(key, [])

    def frame(self, spot: Spot) -> Frame:
        entry = self.journal.get(spot.key)
        chat = PastChat(self.kept, entry.started if entry else inf)
        run = Run(cast(Services, self.services), chat, self.journal, files=self.files)
        frame = Frame(run, self.program, self.message, self.inputs, chat)
        for loop in spot.place.loops:
            number, listed = spot.numbers[loop.id], self.journal.get(frame.key(loop), "items")
            items = listed.output if listed and listed.status == "done" else []
            frame = frame.entering(Lap(loop, number, items[number - 1] if number <= len(items) else None))
        return frame

    def names(self, spot: Spot, *, skipped: Any = None) -> Scope:
        """What the step could read. Raises `NotReached`."""
        return Scope(self.frame(spot), spot.place, self.previous(spot), skipped=skipped)

    def previous(self, spot: Spot) -> Any:
        """What arrived at the step. Raises `NotReached`."""
        if given := self.journal.get(spot.key, GIVEN):
            return given.output
        place, block = spot.place, spot.place.parent
        if place.position:
            chain = block.chains[place.chain] if block else self.program.plan.chain
            return self._output(Spot(chain[place.position - 1], spot.numbers))
        if block is None:
            return self.message
        outside = Spot(block, spot.numbers)
        if block.type == "repeat":
            return self._in_round(block, place.chain, spot.numbers)
        if block.type == "for_each":
            return _pick(self._output(outside, "items"), spot.numbers[block.id] - 1)
        if not self.journal.get(outside.key, "route"):
            return self.previous(outside)
        return _pick(self._output(outside, "route")["picked"], str(block.data["branches"][place.chain]["name"]))

    def _in_round(self, loop: Place, chain: int, numbers: Mapping[str, int]) -> Any:
        """What a repeat hands to its `steps` (0) or its `between` (1): the output of the last chain with any steps."""
        number = numbers[loop.id]
        for lap, earlier in [(number, 0), (number - 1, 1), (number - 1, 0)][1 - chain :]:
            if lap and (steps := loop.chains.get(earlier)):
                return self._output(Spot(steps[-1], {**numbers, loop.id: lap}))
        return self.previous(Spot(loop, numbers))

    def _output(self, spot: Spot, part: str = "") -> Any:
        entry = self.journal.get(spot.key, part)
        if entry is None or entry.status != "done":
            raise NotReached(spot.key)
        return entry.output


def _pick(holder: Any, key: int | str) -> Any:
    try:
        return holder[key]
    except LookupError:
        raise NotReached(key) from None
