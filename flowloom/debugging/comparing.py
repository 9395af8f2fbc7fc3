"""Lines two runs up step by step, item by item and round by round."""

from dataclasses import dataclass
from typing import Literal

from builder.engine.likeness import Likeness, same
from builder.engine.spots import renamed_key
from builder.outline import Place
from flowloom.debugging.stored import OpenRun
from nodes_library.journal import Entry

Verdict = Literal["same", "differs", "only_first", "only_second"]


@dataclass(frozen=True)
class Pair:
    label: str
    first: Entry | None
    second: Entry | None
    settings: list[str]
    """The step's settings that differ between the two runs."""

    @property
    def verdict(self) -> Verdict:
        if not (self.first and self.second):
            return "only_first" if self.first else "only_second"
        outcomes = [[each.status, each.output, each.detail.get("error")] for each in (self.first, self.second)]
        return "same" if same(*outcomes) else "differs"


def compare(first: OpenRun, second: OpenRun) -> list[Pair]:
    """In drawn order, which is the same however the runs were timed. A renamed step is still one step."""
    likeness = Likeness(first.plan, second.plan)
    changes: dict[Place, list[str]] = {}
    pairs: dict[str, list[Pair]] = {}
    ordered = second.as_drawn
    keys, behind = {entry.key for entry in ordered}, ""
    matched = {}
    for entry in first.as_drawn:
        if (key := renamed_key(entry.key, likeness.renamed)) in keys:
            matched[key], behind = entry, key
        else:
            pairs.setdefault(behind, []).append(Pair(first.label(entry.key), entry, None, []))
    lined_up = pairs.get("", [])
    for entry in ordered:
        place = second.plan.by_id[entry.step]
        if place not in changes:
            changes[place] = likeness.changes(place)
        other = matched.get(entry.key)
        lined_up += [
            Pair(second.label(entry.key), other, entry, changes[place] if other else []),
            *pairs.get(entry.key, []),
        ]
    return lined_up
