"""Changes to a flow document. Each is a record; `apply(document, edit)` gives the changed document."""

from typing import Annotated

from pydantic import Field

from builder.edits.branches import AddBranch, MoveBranch, RemoveBranch, RenameBranch
from builder.edits.edit import Edit, Outcome, Selection, apply
from builder.edits.naming import Rename
from builder.edits.outline import EditError
from builder.edits.settings import Replace, SetSetting, UnsetSetting
from builder.edits.steps import Add, Delete, Duplicate, GiveRouter, Move, Paste, Unwrap, Wrap
from builder.edits.targets import Beside, End, NewBranch, Next

AnyEdit = Annotated[
    Add
    | AddBranch
    | Delete
    | Duplicate
    | GiveRouter
    | Move
    | MoveBranch
    | Paste
    | RemoveBranch
    | Rename
    | RenameBranch
    | Replace
    | SetSetting
    | UnsetSetting
    | Unwrap
    | Wrap,
    Field(discriminator="op"),
]

__all__ = [
    "Add",
    "AddBranch",
    "AnyEdit",
    "Beside",
    "Delete",
    "Duplicate",
    "Edit",
    "EditError",
    "End",
    "GiveRouter",
    "Move",
    "MoveBranch",
    "NewBranch",
    "Next",
    "Outcome",
    "Paste",
    "RemoveBranch",
    "Rename",
    "RenameBranch",
    "Replace",
    "Selection",
    "SetSetting",
    "UnsetSetting",
    "Unwrap",
    "Wrap",
    "apply",
]
