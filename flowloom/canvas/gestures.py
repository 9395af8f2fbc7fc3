"""What the canvas reports, and the edit that each gesture means.

Commands act on the editor's selection as it is when their turn comes, so a quick "add, duplicate, delete" means the
same however far the page lags behind.
"""

import json
from typing import Annotated, Literal

from pydantic import Field

from builder import edits
from builder.edits import Beside, EditError, End, Next
from builder.edits.edit import Record
from builder.edits.nudging import Direction, one_place
from builder.edits.targets import Target
from flowloom.editing import Editor

Where = Target | Literal["after", "before", "right"]


class Select(Record):
    do: Literal["select"]
    steps: list[str]
    branch: int | None = None


class Add(Record):
    do: Literal["add"]
    entry: str
    where: Where


class Paste(Record):
    do: Literal["paste"]
    text: str | None
    where: Where


class Move(Record):
    do: Literal["move"]
    steps: list[str] = Field(min_length=1)
    to: Target


class GiveRouter(Record):
    do: Literal["give_router"]
    entry: str
    step: str


class AddBranch(Record):
    do: Literal["add_branch"]
    step: str | None = None


class Wrap(Record):
    do: Literal["wrap"]
    entry: str


class Nudge(Record):
    do: Literal["nudge"]
    direction: Direction


class Command(Record):
    do: Literal["delete", "duplicate", "copy", "cut", "unwrap", "undo", "redo"]


Gesture = Annotated[
    Select | Add | Paste | Move | GiveRouter | AddBranch | Wrap | Nudge | Command, Field(discriminator="do")
]


def perform(editor: Editor, gesture: Gesture, clipboard: str | None = None) -> str | None:
    """Do it, and return the text that it copied, if any. `clipboard` is what was copied last."""
    match gesture:
        case Select():
            editor.select(*gesture.steps, branch=gesture.branch)
        case Command(do="undo"):
            editor.undo()
        case Command(do="redo"):
            editor.redo()
        case Command(do="copy" | "cut"):
            steps = _copied(editor)
            if gesture.do == "cut":
                editor.apply(_removal(editor))
            return json.dumps(steps)
        case _:
            if edit := _edit(editor, gesture, clipboard):
                editor.apply(edit)
    return None


def _edit(editor: Editor, gesture: Gesture, clipboard: str | None) -> edits.Edit | None:
    match gesture:
        case Add():
            return edits.Add(entry=gesture.entry, to=_target(editor, gesture.where))
        case Paste():
            return _pasting(gesture.text or clipboard, _target(editor, gesture.where))
        case Move():
            return edits.Move(steps=gesture.steps, to=gesture.to)
        case GiveRouter():
            return edits.GiveRouter(step=gesture.step, entry=gesture.entry)
        case AddBranch():
            return edits.AddBranch(step=gesture.step or _nearest_group(editor))
        case Wrap():
            return edits.Wrap(steps=_selected(editor), entry=gesture.entry)
        case Nudge():
            return _nudging(editor, gesture.direction)
        case Command(do="duplicate"):
            return edits.Duplicate(steps=_selected(editor))
        case Command(do="unwrap"):
            return edits.Unwrap(step=_selected(editor)[-1])
        case Command(do="delete") if editor.selection.steps:
            return _removal(editor)
    return None


def _selected(editor: Editor) -> list[str]:
    if not editor.selection.steps:
        raise EditError("Select a step first.")
    return list(editor.selection.steps)


def _copied(editor: Editor) -> list[object]:
    places = editor.outline.outermost(_selected(editor))
    if editor.selected_branch is None:
        return [place.step for place in places]
    inner = [place.step for place in editor.outline.places.values() if _in_selected_branch(editor, place.key)]
    if not inner:
        raise EditError("This branch has no steps to copy.")
    return inner


def _in_selected_branch(editor: Editor, key: str) -> bool:
    place = editor.outline.places[key]
    return bool(place.parent and place.parent.key == editor.selected and place.branch == editor.selected_branch)


def _removal(editor: Editor) -> edits.Edit:
    if editor.selected and editor.selected_branch is not None:
        return edits.RemoveBranch(step=editor.selected, branch=editor.selected_branch)
    return edits.Delete(steps=_selected(editor))


def _target(editor: Editor, where: Where) -> Target:
    if not isinstance(where, str):
        return where
    if editor.selected and editor.selected_branch is not None:
        first = next((key for key in editor.outline.places if _in_selected_branch(editor, key)), None)
        if where == "right":
            return edits.NewBranch(step=editor.selected)
        if where == "before" and first:
            return Next(at="before", step=first)
        return End(step=editor.selected, branch=editor.selected_branch)
    if where == "right":
        return Beside(at="right", step=_selected(editor)[-1])
    keys = [place.key for place in editor.outline.outermost(list(editor.selection.steps))]
    if where == "after":
        return Next(at="after", step=keys[-1]) if keys else End()
    first = next(iter(keys or editor.outline.places), None)
    return Next(at="before", step=first) if first else End()


def _pasting(text: str | None, to: Target) -> edits.Edit:
    try:
        return edits.Paste(content=json.loads(text or ""), to=to)
    except ValueError:
        raise EditError("There is nothing to paste. Copy some steps first.") from None


def _nearest_group(editor: Editor) -> str:
    place = editor.outline.find(_selected(editor)[-1])
    for candidate in (place, *place.ancestors()):
        if isinstance(candidate.step, dict) and "branches" in candidate.step:
            return candidate.key
    raise EditError("Select a parallel group or a router first.")


def _nudging(editor: Editor, direction: Direction) -> edits.Edit | None:
    keys = _selected(editor)
    if (branch := editor.selected_branch) is not None:
        shift = {"left": -1, "right": 1}.get(direction, 0)
        return edits.MoveBranch(step=keys[0], branch=branch, to=branch + shift)
    to = one_place(editor.outline, keys, direction)
    return edits.Move(steps=keys, to=to) if to else None
