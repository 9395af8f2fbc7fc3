"""What an edit is: a record of one change, applied by a pure function."""

import json
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict

from builder.checks import shape_problems
from builder.edits.outline import Document, EditError, Outline, outline
from nodes_library import limits

T = TypeVar("T")


@dataclass(frozen=True)
class Selection:
    steps: tuple[str, ...] = ()
    branch: int | None = None


@dataclass(frozen=True)
class Outcome:
    document: Document
    selection: Selection | None
    """What to select now; None leaves the selection alone."""


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Edit(Record):
    def change(self, draft: Document, steps: Outline) -> Selection | None:
        """Make the change in `draft`, a private copy whose outline is `steps`."""
        raise NotImplementedError

    def overwrites(self, document: Document) -> Any:
        """What this edit would replace or remove. If someone else has changed that, the two are in conflict."""
        return None

    def pinned(self, document: Document) -> Self:
        """The same edit with branches named instead of counted, so that it means the same in a later revision."""
        return self

    def subject(self) -> str:
        """What it changes, to complete the sentence "Another tab changed …"."""
        return "this flow"


def apply(document: Document, edit: Edit) -> Outcome:
    """The document after the edit. The one passed in is never changed. Raises `EditError` to refuse."""
    draft = copied(document)
    before = outline(draft)
    selection = edit.change(draft, before)
    if (fault := next(shape_problems(draft), None)) and not any(shape_problems(document)):
        raise EditError(fault.message)
    after = outline(draft)
    if len(after.places) > max(limits.STEPS, len(before.places)):
        raise EditError(f"A flow holds at most {limits.STEPS:,} steps. Move a part of it into a flow of its own.")
    if after.depth > max(limits.NESTING, before.depth):
        raise EditError(f"Groups and loops nest at most {limits.NESTING} deep. Move a part into a flow of its own.")
    size = _size(draft)
    if size > limits.FLOW_FILE_BYTES and size > _size(document):
        raise EditError(f"A flow holds at most {limits.FLOW_FILE_BYTES // limits.MB} MB. Shorten its longest texts.")
    return Outcome(draft, selection)


def copied(value: T) -> T:
    """A deep copy in which no two places share a list or an object, as YAML aliases do."""
    copy: T = json.loads(json.dumps(value))
    return copy


def same(first: Any, second: Any) -> bool:
    """Equality as JSON sees it, where `true` is not 1."""
    return bool(first == second) and json.dumps(first, sort_keys=True) == json.dumps(second, sort_keys=True)


def _size(document: Document) -> int:
    return len(json.dumps(document, ensure_ascii=False).encode(errors="replace"))
