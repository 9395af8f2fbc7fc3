"""Where each step stands in a flow, and so which other steps it can read."""

from dataclasses import dataclass, field
from functools import cached_property

from builder.names import FILES, FLOW_NAMES, ITEM_NAMES, ROUND_NAMES
from builder.tree import Document, Path, StepData, chains


@dataclass(eq=False)
class Place:
    data: StepData
    path: Path
    parent: "Place | None"
    chain: int
    """Which of the parent's chains holds it. In a repeat, `steps` is 0 and `between` is 1."""
    position: int
    outline: "Outline" = field(repr=False)
    chains: "dict[int, list[Place]]" = field(default_factory=dict)

    @cached_property
    def id(self) -> str:
        return str(self.data.get("id", ""))

    @cached_property
    def type(self) -> str:
        return str(self.data.get("type", ""))

    @cached_property
    def line(self) -> "tuple[Place, ...]":
        """The blocks around it, outermost first, and then itself."""
        return (*self.parent.line, self) if self.parent else (self,)

    @cached_property
    def loops(self) -> "tuple[Place, ...]":
        """The maps and repeats around it, outermost first."""
        return tuple(place for place in self.line[:-1] if place.type in ("for_each", "repeat"))

    @cached_property
    def round_end(self) -> "Place":
        """For a repeat: the spot after its `steps`, from which `until` and `result` read."""
        return Place(self.data, self.path, self, 0, len(self.chains.get(0, ())), self.outline)

    @cached_property
    def given_names(self) -> tuple[str, ...]:
        """The names other than step ids that are readable here."""
        kinds = {loop.type for loop in self.loops}
        return (
            *FLOW_NAMES,
            *(() if FILES in self.outline.by_id else (FILES,)),
            *(ITEM_NAMES if "for_each" in kinds else ()),
            *(ROUND_NAMES if "repeat" in kinds else ()),
        )

    def inside(self) -> "list[Place]":
        return [each for chain in self.chains.values() for child in chain for each in (child, *child.inside())]


@dataclass(frozen=True)
class Reach:
    """How a reader finds a step's output."""

    target: Place
    shared: int
    """How many of the target's loops are around the reader too."""
    round_before: bool


def reach(reader: Place, target: Place) -> Reach | str:
    """How `reader` reads `target`, or why it never can."""
    level = 0
    while level < min(len(reader.line), len(target.line)) - 1 and reader.line[level] is target.line[level]:
        level += 1
    mine, theirs = reader.line[level], target.line[level]
    if mine.parent and mine.parent.type == "parallel" and mine.chain != theirs.chain:
        return f"which is in another branch of '{mine.parent.id}'. Move the reading step below the group."
    shared = len(theirs.loops)
    if closed := next((loop for loop in target.loops[shared:] if loop.type == "for_each"), None):
        return f"which runs once for each item of '{closed.id}'. Read '{closed.id}', the list of its results."
    if (theirs.chain, theirs.position) < (mine.chain, mine.position):
        return Reach(target, shared, round_before=False)
    if shared and target.loops[shared - 1].type == "repeat":
        return Reach(target, shared, round_before=True)
    return "which has not run yet at that point. Read an earlier step, or change the order."


class Outline:
    def __init__(self, document: Document) -> None:
        self.places: list[Place] = []
        """Every step, a block before its own steps."""
        self.chain = self._place(document, (), None).get(0, [])
        self.by_id = {place.id: place for place in reversed(self.places)}
        self.end = Place({}, (), None, 0, len(self.chain), self)
        """The spot after the last step."""

    def _place(self, owner: StepData, start: Path, parent: Place | None) -> dict[int, list[Place]]:
        placed: dict[int, list[Place]] = {}
        for path, chain in chains(owner):
            number = int(path[1]) if path[0] == "branches" else int(path[0] == "between")
            places = placed.setdefault(number, [])
            for index, data in enumerate(chain):
                if isinstance(data, dict):
                    place = Place(data, (*start, *path, index), parent, number, len(places), self)
                    places.append(place)
                    self.places.append(place)
                    place.chains = self._place(data, place.path, place)
        return placed

    def readable(self, reader: Place) -> list[Place]:
        return [place for place in self.places if isinstance(reach(reader, place), Reach)]
