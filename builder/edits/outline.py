"""Where each step of a document is, so that an edit can find it by its key."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from builder import tree
from nodes_library.errors import FlowloomError
from nodes_library.plugins import node_types

Document = tree.Document
BranchRef = int | str
"""A branch's position, from 0, or its name."""


class EditError(FlowloomError):
    """The edit does not fit the flow, which stays as it was."""


@dataclass(frozen=True)
class Place:
    key: str
    """The step's id. A faulty file may lack an id or repeat one: those steps are `#1`, or `name#2`."""
    step: Any
    chain: list[Any]
    index: int
    parent: "Place | None"
    branch: int | None
    depth: int
    """1 in the flow's own chain."""

    def ancestors(self) -> Iterator["Place"]:
        place = self.parent
        while place:
            yield place
            place = place.parent


class Outline:
    """The places of a list of steps and of everything inside them, in drawn order."""

    def __init__(self, steps: Any) -> None:
        self.places: dict[str, Place] = {}
        self._seen: Counter[str] = Counter()
        self._add(listed(steps), None, None)

    def _add(self, chain: list[Any], parent: Place | None, branch: int | None) -> None:
        for index, step in enumerate(chain):
            name = id_of(step)
            key = name
            while not key or key in self.places:
                self._seen[name] += 1
                key = f"{name}#{self._seen[name] + bool(name)}"
            place = Place(key, step, chain, index, parent, branch, parent.depth + 1 if parent else 1)
            self.places[key] = place
            for inner_branch, inner in chains(step):
                self._add(inner, place, inner_branch)

    @property
    def depth(self) -> int:
        return max((place.depth for place in self.places.values()), default=0)

    def find(self, key: str) -> Place:
        if key not in self.places:
            raise EditError(f"The step '{key}' is no longer in this flow.")
        return self.places[key]

    def settings(self, key: str) -> dict[str, Any]:
        step = self.find(key).step
        if not isinstance(step, dict):
            raise EditError("This entry of the flow file is not a step. Delete it, or mend it in the file.")
        return step

    def outermost(self, keys: list[str]) -> list[Place]:
        """These steps in drawn order, without those that another of them holds."""
        wanted = {self.find(key).key for key in keys}
        return [
            place
            for key, place in self.places.items()
            if key in wanted and not any(outer.key in wanted for outer in place.ancestors())
        ]

    def branches(self, key: str) -> list[Any]:
        group = self.settings(key)
        if not has_field(group, "branches"):
            raise EditError(f"'{key}' has no branches. Only a parallel group or a router has them.")
        return own_list(group, "branches")


def outline(document: Document) -> Outline:
    return Outline(document.get("steps"))


def id_of(step: Any) -> str:
    name = step.get("id") if isinstance(step, dict) else None
    return "" if name is None else str(name)


def name_of(branch: Any) -> str:
    name = branch.get("name") if isinstance(branch, dict) else None
    return "" if name is None else str(name)


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def chains(step: Any) -> Iterator[tuple[int | None, list[Any]]]:
    """The chains that a step holds, each with the position of its branch if it has one."""
    for path, chain in tree.chains(step) if isinstance(step, dict) else ():
        yield int(path[1]) if path[0] == "branches" else None, chain


def has_field(step: Any, field: str) -> bool:
    """Whether the step's node type declares this field."""
    node = node_types().get(str(step.get("type"))) if isinstance(step, dict) else None
    return node is not None and field in node.model_fields


def own_list(holder: Any, field: str) -> list[Any]:
    """The list in a field, made if the field is empty. Anything else found there is never thrown away."""
    if isinstance(holder, dict) and holder.get(field) is None:
        holder[field] = []
    if not isinstance(holder, dict) or not isinstance(holder[field], list):
        raise EditError(f"`{field}` is not a list here. Mend it in the flow file, or delete the step.")
    found: list[Any] = holder[field]
    return found


def branch_index(branches: list[Any], ref: BranchRef) -> int:
    names = [name_of(branch) for branch in branches]
    if isinstance(ref, int) and 0 <= ref < len(names):
        return ref
    if isinstance(ref, str) and ref in names:
        return names.index(ref)
    raise EditError(f"The branch '{ref}' is no longer in this group.")


def branch_ref(branches: list[Any], ref: BranchRef) -> BranchRef:
    """The most lasting way to name a branch: its name, unless it has none of its own."""
    index = branch_index(branches, ref)
    names = [name_of(branch) for branch in branches]
    return names[index] if names[index] and names.count(names[index]) == 1 else index
