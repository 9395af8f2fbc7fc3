"""Edits that add, move and remove steps."""

from typing import Any, Literal, Self

from pydantic import Field, JsonValue

from builder.edits.edit import Edit, Selection
from builder.edits.naming import adopted, free_id
from builder.edits.outline import Document, EditError, Outline, Place, chains, has_field, id_of, outline
from builder.edits.palette import new_step
from builder.edits.targets import End, Target, branch_of, make_pickable


class _Placing(Edit):
    to: Target = End()

    def pinned(self, document: Document) -> Self:
        return self.model_copy(update={"to": self.to.pinned(outline(document))})


class _OnSteps(Edit):
    steps: list[str] = Field(min_length=1)

    def subject(self) -> str:
        return f"the step '{self.steps[0]}'" if len(self.steps) == 1 else "these steps"


class Add(_Placing):
    """Drop a palette entry."""

    op: Literal["add"] = "add"
    entry: str

    def change(self, draft: Document, steps: Outline) -> Selection:
        step = new_step(self.entry)
        step["id"] = free_id(step["id"], {*steps.places, *Outline([{**step, "id": ""}]).places})
        new = adopted([step], steps.places)
        self.to.put(draft, steps, new)
        return _selecting(new)


class Paste(_Placing):
    """Put in copies of steps, from this flow or another."""

    op: Literal["paste"] = "paste"
    content: list[dict[str, JsonValue]] = Field(min_length=1)

    def change(self, draft: Document, steps: Outline) -> Selection:
        new = adopted(self.content, steps.places)
        self.to.put(draft, steps, new)
        return _selecting(new)


class Duplicate(_OnSteps):
    """Copy steps to just after the last of them."""

    op: Literal["duplicate"] = "duplicate"

    def change(self, draft: Document, steps: Outline) -> Selection:
        places = steps.outermost(self.steps)
        new = adopted([place.step for place in places], steps.places)
        last = places[-1]
        last.chain[last.index + 1 : last.index + 1] = new
        return _selecting(new)


class Move(_Placing, _OnSteps):
    op: Literal["move"] = "move"

    def change(self, draft: Document, steps: Outline) -> Selection:
        places = steps.outermost(self.steps)
        keys = {place.key for place in places}
        if self.to.step is not None:
            anchor = steps.find(self.to.step)
            if anchor.key in keys and self.to.at in ("before", "after") and len(keys) == 1:
                return Selection((anchor.key,))
            if keys & {anchor.key, *(outer.key for outer in anchor.ancestors())}:
                raise EditError("A step cannot move into or beside itself. Choose a place outside it.")
        # A stand-in keeps each old place, and so every position, until the steps are in their new one.
        gap = object()
        for place in places:
            place.chain[place.index] = gap
        moved = [place.step for place in places]
        self.to.put(draft, steps, moved)
        for place in places:
            place.chain[:] = [step for step in place.chain if step is not gap]
        return _selecting(moved)


class Delete(_OnSteps):
    op: Literal["delete"] = "delete"

    def change(self, draft: Document, steps: Outline) -> Selection:
        for place in reversed(steps.outermost(self.steps)):
            del place.chain[place.index]
        return Selection()

    def overwrites(self, document: Document) -> Any:
        return [place.step for place in outline(document).outermost(self.steps)]


class Wrap(_OnSteps):
    """Put neighbouring steps into a new block, named by its palette entry.

    In a parallel group each step gets a branch of its own; a router or a loop takes them as one chain.
    """

    op: Literal["wrap"] = "wrap"
    entry: str

    def change(self, draft: Document, steps: Outline) -> Selection:
        places = _neighbours(steps.outermost(self.steps))
        inner = [place.step for place in places]
        block = _emptied(new_step(self.entry))
        block["id"] = free_id(block["id"], steps.places)
        if block.get("router") and block.get("branches"):
            block["branches"][0]["steps"] = inner
        elif has_field(block, "branches"):
            block["branches"] = []
            for step in inner:
                block["branches"].append(branch_of([step], block["branches"]))
        elif has_field(block, "steps"):
            block["steps"] = inner
        else:
            raise EditError("Steps can be wrapped only in a group, a router or a loop.")
        places[0].chain[places[0].index : places[-1].index + 1] = [block]
        return _selecting([block])


class Unwrap(Edit):
    """Take a block away and leave its steps in its place, one after another."""

    op: Literal["unwrap"] = "unwrap"
    step: str

    def change(self, draft: Document, steps: Outline) -> Selection:
        place = steps.find(self.step)
        if not any(has_field(place.step, field) for field in ("steps", "branches")):
            raise EditError(f"'{self.step}' holds no steps. Only a group or a loop can be unwrapped.")
        inner = [step for _, chain in chains(place.step) for step in chain]
        place.chain[place.index : place.index + 1] = inner
        return _selecting(inner)

    def overwrites(self, document: Document) -> Any:
        return outline(document).find(self.step).step

    def subject(self) -> str:
        return f"the step '{self.step}'"


class GiveRouter(Edit):
    """Drop a router's palette entry on a group, which then picks among its branches that way."""

    op: Literal["give_router"] = "give_router"
    step: str
    entry: str

    def change(self, draft: Document, steps: Outline) -> Selection:
        router = new_step(self.entry).get("router")
        if not router:
            raise EditError("Only a router can be dropped on a group. Drop other steps into one of its branches.")
        branches, group = steps.branches(self.step), steps.settings(self.step)
        group["router"] = router
        group["branches"] = group.pop("branches")
        for branch in branches:
            make_pickable(group, branch)
        return Selection((self.step,))

    def overwrites(self, document: Document) -> Any:
        return outline(document).settings(self.step).get("router")

    def subject(self) -> str:
        return f"the router of '{self.step}'"


def _selecting(steps: list[Any]) -> Selection:
    return Selection(tuple(id_of(step) for step in steps))


def _neighbours(places: list[Place]) -> list[Place]:
    first = places[0]
    if any(place.chain is not first.chain or place.index != first.index + i for i, place in enumerate(places)):
        raise EditError("Only steps that follow one another can be wrapped. Move them together first.")
    return places


def _emptied(block: dict[str, Any]) -> dict[str, Any]:
    """A palette entry's block without its example steps, and without the settings that read those."""
    examples = set(Outline([block]).places) - {block["id"]}
    for _, chain in chains(block):
        chain.clear()
    if examples:
        for field in ("until", "result"):
            block.pop(field, None)
    return block
