"""Free names for new steps and branches, and renaming that carries the references along."""

import re
from collections.abc import Collection, Container, Mapping
from itertools import count
from typing import Any, Literal

from builder import references
from builder.edits.edit import Edit, Selection, copied
from builder.edits.outline import Document, EditError, Outline, id_of, name_of
from builder.names import id_problem


class Rename(Edit):
    """Give a step another id, in every template, condition and snippet that reads it too."""

    op: Literal["rename"] = "rename"
    step: str
    to: str

    def change(self, draft: Document, steps: Outline) -> Selection:
        step, new = steps.settings(self.step), self.to.strip()
        if problem := id_problem(new):
            raise EditError(problem)
        if new != self.step and new in steps.places:
            raise EditError(f"Another step is already called '{new}'. Choose a different name.")
        if id_of(step) == self.step:
            rewrite_all(steps, {self.step: new})
        step["id"] = new
        return Selection((new,))

    def subject(self) -> str:
        return f"the step '{self.step}'"


def rewrite_all(steps: Outline, names: Mapping[str, str]) -> None:
    """Rewrite references in place, in each step's own settings."""
    for place in reversed(steps.places.values()):  # Inner steps first: a group's rewrite may copy its chains.
        if isinstance(place.step, dict):
            place.step.update(references.rewrite(place.step, names))


def free_id(wanted: str, taken: Container[str]) -> str:
    """`wanted` made into a valid id, numbered if need be: agent, agent_2, agent_3."""
    stem = re.sub(r"\W+", "_", wanted).strip("_") if id_problem(wanted) else wanted
    if stem not in taken and not id_problem(stem):
        return stem
    stem = re.sub(r"_\d+$", "", stem)
    if id_problem(f"{stem}_9999") or not stem:
        stem = "step"
    return next(name for number in count(2) if (name := f"{stem}_{number}") not in taken)


def free_branch_name(wanted: str, branches: list[Any]) -> str:
    taken = {name_of(branch) for branch in branches}
    stem = re.sub(r"_\d+$", "", wanted)
    return wanted if wanted not in taken else next(n for i in count(2) if (n := f"{stem}_{i}") not in taken)


def adopted(incoming: list[Any], taken: Collection[str]) -> list[Any]:
    """Copies of these steps with ids that are free. They read each other by the new ids, and other steps as before."""
    steps = copied(incoming)
    inner = Outline(steps)
    places = [place for place in inner.places.values() if isinstance(place.step, dict)]
    kept = {place.key for place in places if place.key == id_of(place.step) and place.key not in taken}
    used = {*taken, *kept}
    renamed: dict[str, str] = {}
    for place in places:
        if place.key not in kept:
            old = id_of(place.step)
            new = free_id(old or str(place.step.get("type", "step")), used)
            used.add(new)
            if place.key == old:
                renamed[old] = new
            place.step["id"] = new
    if renamed:
        rewrite_all(inner, renamed)
    return steps
