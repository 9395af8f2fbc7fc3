"""One step in one item and round, as a journal key names it, and which of two such comes first."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from builder.outline import Outline, Place

Order = Literal["before", "around", "at", "beside", "after"]
"""`around` is a block that holds the other spot, `at` is the same spot or inside it, `beside` may run at once."""

_LAP = re.compile(r"([^/\[]+)\[(\d{1,9})\]/")
_STEP = re.compile(r"(?:[^/\[#]+\[\d{1,9}\]/)*([^/\[#]*)")


def step_of(key: str) -> str:
    """The flow's own step that a key belongs to, also when the key goes on into an included flow."""
    found = _STEP.match(key)
    assert found
    return found[1]


def renamed_key(key: str, names: Mapping[str, str]) -> str:
    """The key with other ids for its step and loops. What lies in an included flow stays."""
    own, mark, inner = key.partition("#")
    pieces = (piece.partition("[") for piece in own.split("/"))
    return "/".join(names.get(name, name) + bracket + rest for name, bracket, rest in pieces) + mark + inner


@dataclass(frozen=True)
class Spot:
    place: Place
    numbers: Mapping[str, int]
    """A loop's id to the item or round. A loop that is left out stands for all of its laps."""

    @classmethod
    def of(cls, outline: Outline, key: str) -> "Spot":
        """Raises `KeyError` if the flow has no such step."""
        return cls(outline.by_id[key.rpartition("/")[2]], {name: int(number) for name, number in _LAP.findall(key)})

    @property
    def key(self) -> str:
        laps = (f"{loop.id}[{self.numbers[loop.id]}]/" for loop in self.place.loops if loop.id in self.numbers)
        return "".join(laps) + self.place.id

    def laps_in_words(self) -> str:
        """Such as "item 2, round 3"."""
        loops = (loop for loop in self.place.loops if loop.id in self.numbers)
        return ", ".join(f"{'round' if loop.type == 'repeat' else 'item'} {self.numbers[loop.id]}" for loop in loops)

    def order(self, other: "Spot") -> Order:
        """Where this one stands, seen from the other."""
        for mine, theirs in zip(self.place.line, other.place.line, strict=False):
            if (block := mine.parent) and block.id in self.numbers and block.id in other.numbers:
                ahead = self.numbers[block.id] - other.numbers[block.id]
                if ahead:
                    return "beside" if block.type == "for_each" else "after" if ahead > 0 else "before"
            if mine is not theirs:
                if block and block.type == "parallel" and mine.chain != theirs.chain:
                    return "beside"
                return "after" if (mine.chain, mine.position) > (theirs.chain, theirs.position) else "before"
        return "around" if len(self.place.line) < len(other.place.line) else "at"
