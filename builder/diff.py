"""The difference between two flows: marks for the canvas, and each changed setting in words."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel

from builder.declarations import Declared, declared
from builder.edits.edit import same
from builder.edits.outline import listed, name_of
from builder.flow_file import write_yaml
from builder.header import Header
from builder.matching import Matching, own_part, reading
from builder.outline import Place
from builder.tree import Document
from nodes_library.node import Node
from nodes_library.nodes.parallel import Parallel
from nodes_library.plugins import node_types
from nodes_library.routing.router import Branch
from nodes_library.values import as_text

Mark = Literal["added", "removed", "changed", "moved"]


@dataclass(frozen=True)
class SettingChange:
    title: str
    before: str
    after: str
    """The values as the form shows them. Empty where there is none."""


@dataclass(frozen=True)
class StepChange:
    step: str
    mark: Mark
    renamed_from: str = ""
    moved: str = ""
    """Where to, as in "after 'draft'"."""
    settings: list[SettingChange] = field(default_factory=list)
    """For a step that was added or removed, all that it sets."""


class Diff:
    """A rename is one change: the references that it rewrote are not listed."""

    def __init__(self, before: Document, after: Document) -> None:
        self._match = match = Matching(before, after)
        self._stayed = self._in_order(match.before.chain, match.after.chain)
        for old, new in match.became.items():
            for number, chain in old.chains.items():
                if (now := match.chain_after(old, number)) is not None:
                    self._stayed |= self._in_order(chain, new.chains.get(now, []))
        self.settings = list(_changes(Header, own_part(before), own_part(after), skip=("flowloom",)))
        """The flow's own."""
        self.steps = [change for place in match.after.places if (change := self._change(place))]
        self.steps += [_whole(place, "removed") for place in match.before.places if place not in match.became]

    def __bool__(self) -> bool:
        return bool(self.steps or self.settings)

    @cached_property
    def document(self) -> Document:
        """What to draw: the later flow, with the removed steps where they were."""
        return self._match.with_removed()

    @property
    def marks(self) -> dict[str, Mark]:
        return {change.step: change.mark for change in self.steps}

    def _in_order(self, old_chain: list[Place], new_chain: list[Place]) -> set[Place]:
        """The most steps of a chain that kept their order. The others moved."""
        positions = {place: place.position for place in old_chain}
        tails: list[tuple[int, Place]] = []
        above: dict[Place, Place | None] = {}
        for place in new_chain:
            if (old := self._match.was.get(place)) in positions and old:
                length = bisect_left(tails, old.position, key=lambda tail: tail[0])
                above[place] = tails[length - 1][1] if length else None
                tails[length : length + 1] = [(old.position, place)]
        stayed, last = set(), tails[-1][1] if tails else None
        while last:
            stayed.add(last)
            last = above[last]
        return stayed

    def _change(self, new: Place) -> StepChange | None:
        if not (old := self._match.was.get(new)):
            return _whole(new, "added")
        before, after = reading(own_part(old.data), self._match.renamed), own_part(new.data)
        if old.type == new.type == Parallel.type_name:
            settings = [*_changes(Parallel, before, after, skip=("id", "branches"))]
            settings += _branch_changes(before, after, self._match.branches(old))
        else:
            settings = [*_changes(node_types().get(new.type, Node), before, after, skip=("id",))]
        renamed_from = old.id if old.id != new.id else ""
        moved = "" if new in self._stayed else self._spot(new)
        if settings or renamed_from or moved:
            return StepChange(new.id, "changed" if settings or renamed_from else "moved", renamed_from, moved, settings)
        return None

    def _spot(self, place: Place) -> str:
        parent = place.parent
        if place.position:
            chain = parent.chains[place.chain] if parent else self._match.after.chain
            return f"after '{chain[place.position - 1].id}'"
        if not parent:
            return "to the start"
        if place.path[-4] == "branches":
            return f"to the branch '{name_of(parent.data['branches'][place.chain])}' of '{parent.id}'"
        return f"between the rounds of '{parent.id}'" if place.chain else f"into '{parent.id}'"


def _whole(place: Place, mark: Mark) -> StepChange:
    model, own = node_types().get(place.type, Node), own_part(place.data)
    settings = [*_changes(model, {}, own, skip=("id", "type", "branches"))]
    settings += _branch_changes({}, own, {})
    sides = [(each.title, "", each.after) if mark == "added" else (each.title, each.after, "") for each in settings]
    return StepChange(place.id, mark, settings=[SettingChange(*side) for side in sides])


def _branch_changes(before: Any, after: Any, pairs: dict[int, int]) -> Iterator[SettingChange]:
    olds, news = listed(before.get("branches")), listed(after.get("branches"))
    was = {now: old for old, now in pairs.items()}
    for index, branch in enumerate(news):
        old = olds[was[index]] if index in was else {"name": name_of(branch)}
        if index not in was:
            yield SettingChange("Branch", "", name_of(branch))
        if isinstance(old, dict) and isinstance(branch, dict):
            yield from _changes(Branch, old, branch, f"{name_of(branch)} › ")
    yield from (SettingChange("Branch", name_of(old), "") for index, old in enumerate(olds) if index not in pairs)
    if (order := [was[index] for index in sorted(was)]) != sorted(order):
        yield SettingChange("Order of branches", *(", ".join(map(name_of, side)) for side in (olds, news)))


def _changes(
    model: type[BaseModel], before: dict[str, Any], after: dict[str, Any], prefix: str = "", skip: tuple[str, ...] = ()
) -> Iterator[SettingChange]:
    """Writing a default out, or leaving it out, is no change."""
    for key in {**before, **after}:
        setting = declared(model).get(key)
        default = setting.default if setting else None
        old, new = (default if side.get(key) is None else side[key] for side in (before, after))
        if key in skip or same(old, new) or (key in ("steps", "between") and not old and not new):
            continue
        title = prefix + (setting.title if setting else key)
        inner = setting.inner if setting else None
        if inner and isinstance(old, dict) and isinstance(new, dict):
            yield from _changes(inner, old, new, f"{title} › ")
        else:
            words = [value_in_words(value, setting) for value in (old, new)]
            yield SettingChange(title, *(words if words[0] != words[1] else map(_as_written, (old, new))))


def value_in_words(value: Any, setting: Declared | None = None) -> str:
    """A setting's value with the form's labels, and a list with one entry a line."""
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, list):
        return "\n".join(value_in_words(each, setting) for each in value)
    if isinstance(value, dict) and setting and setting.inner:
        known = declared(setting.inner)
        parts = (
            (known[key].title if key in known else key, value_in_words(each, known.get(key)))
            for key, each in value.items()
        )
        return " · ".join(f"{title}: {', '.join(words.splitlines())}" for title, words in parts)
    if isinstance(value, dict):
        return _as_written(value) if value else ""
    labels = (setting and setting.hint("labels")) or {}
    return str(labels.get(value, as_text(value)))


def _as_written(value: Any) -> str:
    return write_yaml(value).removesuffix("...\n").rstrip("\n")
