"""Where a step goes when it is moved by one place, as from the keyboard."""

from typing import Literal

from builder.edits.outline import Outline, has_field, id_of, listed
from builder.edits.targets import End, Next

Direction = Literal["up", "down", "left", "right"]


def one_place(steps: Outline, keys: list[str], direction: Direction) -> Next | End | None:
    """Up and down pass a neighbour, or leave the block at a chain's end. Left and right change branch.

    In a chain that is no branch, right enters the block that follows. None when there is nowhere to go.
    """
    places = steps.outermost(keys)
    place = places[0] if direction in ("up", "left") else places[-1]
    outer = place.parent
    if direction in ("up", "down"):
        at: Literal["before", "after"] = "before" if direction == "up" else "after"
        index = place.index + (-1 if direction == "up" else 1)
        if 0 <= index < len(place.chain):
            return Next(at=at, step=id_of(place.chain[index]))
        return Next(at=at, step=outer.key) if outer else None
    if outer and place.branch is not None:
        branch = place.branch + (-1 if direction == "left" else 1)
        if 0 <= branch < len(listed(outer.step.get("branches"))):
            return End(step=outer.key, branch=branch)
    following = place.chain[place.index + 1 : place.index + 2] if direction == "right" else []
    for block in following:
        if has_field(block, "branches"):
            return End(step=id_of(block), branch=0)
        if has_field(block, "steps"):
            return End(step=id_of(block))
    return None
