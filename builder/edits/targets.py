"""The places where steps can be put, and what putting them there builds."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field

from builder.edits.edit import Record
from builder.edits.naming import free_branch_name, free_id
from builder.edits.outline import (
    BranchRef,
    Document,
    EditError,
    Outline,
    branch_index,
    branch_ref,
    has_field,
    id_of,
    own_list,
)


class _Target(Record):
    def put(self, draft: Document, steps: Outline, new: list[Any]) -> None:
        raise NotImplementedError

    def pinned(self, steps: Outline) -> Self:
        return self


class Next(_Target):
    """In a step's chain, just before or after it."""

    at: Literal["before", "after"]
    step: str

    def put(self, draft: Document, steps: Outline, new: list[Any]) -> None:
        place = steps.find(self.step)
        index = place.index + (self.at == "after")
        place.chain[index:index] = new


class End(_Target):
    """At the end of a chain: the flow's own, a loop's `steps` or `between`, or a branch's."""

    at: Literal["end"] = "end"
    step: str | None = None
    chain: Literal["steps", "between"] = "steps"
    branch: BranchRef | None = None

    def put(self, draft: Document, steps: Outline, new: list[Any]) -> None:
        if self.step is None:
            chain = own_list(draft, "steps")
        elif self.branch is not None:
            branches = steps.branches(self.step)
            chain = own_list(branches[branch_index(branches, self.branch)], "steps")
        elif has_field(steps.settings(self.step), self.chain):
            chain = own_list(steps.settings(self.step), self.chain)
        else:
            raise EditError(f"'{self.step}' cannot hold steps there. Drop them before or after it.")
        chain.extend(new)

    def pinned(self, steps: Outline) -> Self:
        if self.step is None or self.branch is None:
            return self
        return self.model_copy(update={"branch": branch_ref(steps.branches(self.step), self.branch)})


class Beside(_Target):
    """To run at the same time as a step: in a new parallel group, or in the one whose branch it already fills."""

    at: Literal["left", "right"]
    step: str

    def put(self, draft: Document, steps: Outline, new: list[Any]) -> None:
        place = steps.find(self.step)
        outer = place.parent
        if outer and place.branch is not None and len(place.chain) == 1 and not outer.step.get("router"):
            branches, index = outer.step["branches"], place.branch
        else:
            branches, index = [branch_of([place.step], [])], 0
            name = free_id("group", {*steps.places, *Outline(new).places})
            place.chain[place.index] = {"id": name, "type": "parallel", "branches": branches}
        branches.insert(index + (self.at == "right"), branch_of(new, branches))


class NewBranch(_Target):
    """In a new branch of a group."""

    at: Literal["branch"] = "branch"
    step: str

    def put(self, draft: Document, steps: Outline, new: list[Any]) -> None:
        branches = steps.branches(self.step)
        add_branch(steps.settings(self.step), branch_of(new, branches))


Target = Annotated[Next | End | Beside | NewBranch, Field(discriminator="at")]


def branch_of(chain: list[Any], siblings: list[Any]) -> dict[str, Any]:
    """A branch named after its first step."""
    return {"name": free_branch_name(id_of(chain[0]) or "branch", siblings), "steps": chain}


def add_branch(group: dict[str, Any], branch: dict[str, Any]) -> int:
    """Add it last, but ahead of a closing `otherwise`, and return its position."""
    branches = group["branches"]
    index = len(branches)
    if branches and isinstance(branches[-1], dict) and branches[-1].get("otherwise"):
        index -= 1
    branches.insert(index, branch)
    make_pickable(group, branch)
    return index


def make_pickable(group: dict[str, Any], branch: Any) -> None:
    """Give a router's branch a first way to be picked, by its name, so that the flow still runs."""
    router = group.get("router")
    if not isinstance(router, dict) or not isinstance(branch, dict) or branch.get("otherwise"):
        return
    words = str(branch.get("name", "")).replace("_", " ")
    if router.get("by") == "rules":
        branch["when"] = branch.get("when") or [{"value": "{{ previous }}", "op": "contains", "to": words}]
    elif branch.get("when") and not branch.get("description") and not branch.get("examples"):
        branch["description"] = words
    if "steps" in branch:
        branch["steps"] = branch.pop("steps")  # Settings read best above the chain.
