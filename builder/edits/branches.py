"""Edits to the branches of a parallel group or a router."""

from typing import Any, Literal, Self

from builder.edits.branch_reads import rename_branch_reads
from builder.edits.edit import Edit, Selection
from builder.edits.naming import free_branch_name
from builder.edits.outline import BranchRef, Document, EditError, Outline, branch_index, branch_ref, name_of, outline
from builder.edits.targets import add_branch


class _OnBranch(Edit):
    step: str
    branch: BranchRef

    def pinned(self, document: Document) -> Self:
        return self.model_copy(update={"branch": branch_ref(outline(document).branches(self.step), self.branch)})

    def subject(self) -> str:
        return f"the branch '{self.branch}' of '{self.step}'"


class AddBranch(Edit):
    op: Literal["add_branch"] = "add_branch"
    step: str
    name: str = ""

    def change(self, draft: Document, steps: Outline) -> Selection:
        branches = steps.branches(self.step)
        name = free_branch_name(self.name.strip() or f"branch_{len(branches) + 1}", branches)
        return Selection((self.step,), add_branch(steps.settings(self.step), {"name": name, "steps": []}))


class RemoveBranch(_OnBranch):
    """Remove a branch with its steps."""

    op: Literal["remove_branch"] = "remove_branch"

    def change(self, draft: Document, steps: Outline) -> Selection:
        branches = steps.branches(self.step)
        index = branch_index(branches, self.branch)
        if len(branches) == 1:
            raise EditError(f"This is the last branch of '{self.step}'. Delete or unwrap the whole group instead.")
        del branches[index]
        return Selection((self.step,))

    def overwrites(self, document: Document) -> Any:
        branches = outline(document).branches(self.step)
        return branches[branch_index(branches, self.branch)]


class MoveBranch(_OnBranch):
    op: Literal["move_branch"] = "move_branch"
    to: int
    """Its new position, from 0."""

    def change(self, draft: Document, steps: Outline) -> Selection:
        branches = steps.branches(self.step)
        branch = branches.pop(branch_index(branches, self.branch))
        index = max(0, min(self.to, len(branches)))
        branches.insert(index, branch)
        return Selection((self.step,), index)


class RenameBranch(_OnBranch):
    """Rename a branch, also where it is read as `{{ group.branch }}`."""

    op: Literal["rename_branch"] = "rename_branch"
    to: str

    def change(self, draft: Document, steps: Outline) -> None:
        branches, new = steps.branches(self.step), self.to.strip()
        index = branch_index(branches, self.branch)
        if not new:
            raise EditError("A branch needs a name. Type one.")
        if any(name_of(branch) == new for branch in branches[:index] + branches[index + 1 :]):
            raise EditError(f"'{self.step}' already has a branch called '{new}'. Choose a different name.")
        if not isinstance(branches[index], dict):
            raise EditError("This entry of the flow file is not a branch. Remove it, or mend it in the file.")
        rename_branch_reads(steps, steps.find(self.step), name_of(branches[index]), new)
        steps.branches(self.step)[index]["name"] = new
