"""Edits to the settings of a step or of the flow."""

import re
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue

from builder.edits.branches import RenameBranch
from builder.edits.edit import Edit, Selection, copied
from builder.edits.naming import Rename
from builder.edits.outline import Document, EditError, Outline, branch_index, branch_ref, listed, outline
from builder.edits.targets import make_pickable


def _parts(path: Any) -> Any:
    if not isinstance(path, str):
        return path
    return [int(index) if index else name for index, name in re.findall(r"\[(\d+)\]|([^.\[\]]+)", path)]


Path = Annotated[tuple[int | str, ...], BeforeValidator(_parts), Field(min_length=1)]
"""`("branches", 1, "description")`, or the same as the text `branches[1].description`."""


class _OnSetting(Edit):
    step: str | None = None
    """None for the flow's own settings, such as `name` or `inputs`."""
    path: Path

    def _holder(self, document: Document, steps: Outline) -> dict[str, Any]:
        return document if self.step is None else steps.settings(self.step)

    def _in_branch(self) -> bool:
        return self.step is not None and self.path[0] == "branches" and len(self.path) > 1

    def _located(self, holder: dict[str, Any]) -> tuple[Any, tuple[int | str, ...]]:
        """The step, branch or flow that has the setting, and the path from there."""
        owner, path = holder, self.path
        if self._in_branch():
            branches = listed(holder.get("branches"))
            owner, path = branches[branch_index(branches, path[1])], path[2:]
        if not path or path[0] in ("steps", "between", "branches"):
            raise EditError("Steps and branches are not settings. Add, move or remove them on the canvas.")
        return owner, path

    def pinned(self, document: Document) -> Self:
        if not self._in_branch():
            return self
        branches = listed(self._holder(document, outline(document)).get("branches"))
        return self.model_copy(update={"path": ("branches", branch_ref(branches, self.path[1]), *self.path[2:])})

    def overwrites(self, document: Document) -> Any:
        value, path = self._located(self._holder(document, outline(document)))
        for part in path:
            if isinstance(part, int):
                break  # Positions in a list shift, so the whole list counts as one setting.
            value = value.get(part) if isinstance(value, dict) else None
        return value

    def subject(self) -> str:
        words = " › ".join(str(part + 1 if isinstance(part, int) else part) for part in self.path)
        return f"'{words}' of " + ("this flow" if self.step is None else f"the step '{self.step}'")


class SetSetting(_OnSetting):
    """Set one setting. Setting a step's `id` or a branch's `name` renames it, references included."""

    op: Literal["set"] = "set"
    value: JsonValue

    def change(self, draft: Document, steps: Outline) -> Selection | None:
        holder = self._holder(draft, steps)
        owner, path = self._located(holder)
        if self.step is not None and self.path == ("id",):
            return Rename(step=self.step, to=str(self.value)).change(draft, steps)
        if self.step is not None and self._in_branch() and path == ("name",):
            RenameBranch(step=self.step, branch=self.path[1], to=str(self.value)).change(draft, steps)
            return None
        for part, following in pairwise(path):
            if _read(owner, part) is None:
                _write(owner, part, [] if isinstance(following, int) else {})
            owner = owner[part]
        _write(owner, path[-1], copied(self.value))
        if self.step is not None and self.path in (("router",), ("router", "by")):
            for branch in listed(holder.get("branches")):
                make_pickable(holder, branch)
        return None


class UnsetSetting(_OnSetting):
    """Take a setting out, so that its default holds; or take an entry out of a list."""

    op: Literal["unset"] = "unset"

    def change(self, draft: Document, steps: Outline) -> None:
        owner, path = self._located(self._holder(draft, steps))
        if self.path in (("id",), ("type",), ("flowloom",)):
            raise EditError(f"`{self.path[0]}` cannot be left empty.")
        for part in path[:-1]:
            owner = _read(owner, part)
        last = path[-1]
        if isinstance(owner, dict):
            owner.pop(last, None)
        elif isinstance(owner, list) and isinstance(last, int) and 0 <= last < len(owner):
            del owner[last]


class Replace(Edit):
    """Put a whole document in the flow's place, as when its text is edited or a version is restored."""

    op: Literal["replace"] = "replace"
    document: dict[str, JsonValue]

    def change(self, draft: Document, steps: Outline) -> None:
        draft.clear()
        draft.update(copied(self.document))

    def overwrites(self, document: Document) -> Any:
        return document


def _read(holder: Any, part: int | str) -> Any:
    if isinstance(holder, list) and isinstance(part, int):
        return holder[part] if 0 <= part < len(holder) else None
    return holder.get(part) if isinstance(holder, dict) else None


def _write(holder: Any, part: int | str, value: Any) -> None:
    if isinstance(holder, dict) and isinstance(part, str):
        holder[part] = value
    elif isinstance(holder, list) and isinstance(part, int) and 0 <= part <= len(holder):
        holder[part : part + 1] = [value]
    else:
        raise EditError(f"There is no place for the setting '{part}' here. Reload the page and try again.")
