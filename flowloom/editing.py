"""One tab's work on one flow: its selection, its saved edits, undo, and conflicts with other tabs."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from builder.checks import Problem
from builder.edits import Edit, EditError, Outcome, Selection, apply
from builder.edits.edit import same
from builder.edits.merge import Clash, merge
from builder.edits.outline import Document, Outline, listed, outline
from flowloom.flows import Conflict, Flows, SavedFlow

UNDO_DEPTH = 200


@dataclass(frozen=True)
class EditConflict:
    """An edit made here that would overwrite newer work. The other edit is saved; this one waits for a choice."""

    edit: Edit
    message: str
    mine: Any
    theirs: Any
    """The two values, to show side by side. None where there is none, as after a deletion."""
    document: Document
    """The whole flow as this tab would have had it, to save as a copy."""
    fits: bool
    """Whether `resolve(keep_mine=True)` is possible. It is not when the step is gone."""


@dataclass(frozen=True)
class _Change:
    before: Document
    after: Document
    selection: Selection
    """What was selected at `before`."""


class Editor:
    """Treat `document` as read-only: each edit makes a new one."""

    def __init__(self, flows: Flows, flow_id: str) -> None:
        self._flows = flows
        self._undo: deque[_Change] = deque(maxlen=UNDO_DEPTH)
        self._redo: deque[_Change] = deque(maxlen=UNDO_DEPTH)
        self._problems: list[Problem] | None = None
        self.selection = Selection()
        self.conflicts: list[EditConflict] = []
        """Oldest first. `conflict` is the one that `resolve` settles."""
        self._show(flows.get(flow_id))

    @property
    def document(self) -> Document:
        return self.flow.document

    @property
    def selected(self) -> str | None:
        """The selected step's id; None when no step is selected, or several are."""
        return self.selection.steps[0] if len(self.selection.steps) == 1 else None

    @property
    def selected_branch(self) -> int | None:
        return self.selection.branch

    @property
    def selected_step(self) -> dict[str, Any] | None:
        """The selected step as it is in the document."""
        step = self.outline.places[self.selected].step if self.selected else None
        return step if isinstance(step, dict) else None

    @property
    def problems(self) -> list[Problem]:
        if self._problems is None:
            self._problems = list(self._flows.problems(self.document))
        return self._problems

    @property
    def conflict(self) -> EditConflict | None:
        return self.conflicts[0] if self.conflicts else None

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo)

    def select(self, *steps: str, branch: int | None = None) -> None:
        """Select these steps, or nothing. What is not in the flow is left out."""
        keys = tuple(key for key in dict.fromkeys(steps) if key in self.outline.places)
        self.selection = Selection(keys)
        if branch is not None and 0 <= branch < len(listed((self.selected_step or {}).get("branches"))):
            self.selection = Selection(keys, branch)

    def refresh(self) -> None:
        """Show the newest revision, and check it again: connections, tools and other flows may have changed."""
        self._show(self._flows.get(self.flow.id))

    def apply(self, edit: Edit) -> None:
        """Make the edit and save it. One that would overwrite newer work goes to `conflicts` instead."""
        seen = self.document
        mine = apply(seen, edit)
        if same(mine.document, seen):
            self._select(mine.selection)
            return
        edit = edit.pinned(seen)

        def on_newest(newest: Document) -> Outcome:
            if newest is seen:
                return mine
            outcome = apply(newest, edit)
            if not same(edit.overwrites(newest), edit.overwrites(seen)) and not same(outcome.document, newest):
                raise Clash
            return outcome

        try:
            self._save(on_newest, self._undo)
            self._redo.clear()
        except EditError as error:
            self.conflicts.append(
                EditConflict(
                    edit,
                    f"Another tab changed {edit.subject()} before this edit was saved.",
                    _overwritten(edit, mine.document),
                    _overwritten(edit, self.document),
                    mine.document,
                    fits=isinstance(error, Clash),
                )
            )

    def resolve(self, *, keep_mine: bool) -> None:
        """Settle `conflict`. Keeping this tab's edit is an edit like any other, so undo brings the other back."""
        if self.conflicts:
            if keep_mine:
                self.apply(self.conflicts[0].edit)
            del self.conflicts[0]

    def undo(self) -> None:
        self._take_back(self._undo, self._redo, "undone")

    def redo(self) -> None:
        self._take_back(self._redo, self._undo, "redone")

    def _take_back(self, history: deque[_Change], opposite: deque[_Change], done: str) -> None:
        if not history:
            return
        change = history[-1]
        try:
            self._save(lambda newest: Outcome(merge(change.after, change.before, newest), change.selection), opposite)
        except Clash:
            history.pop()
            raise EditError(f"That edit cannot be {done}: another tab has since changed the same part.") from None
        history.pop()

    def _save(self, make: Callable[[Document], Outcome], history: deque[_Change]) -> None:
        """Save what `make` makes of the newest revision."""
        while True:
            before, selection = self.document, self.selection
            outcome = make(before)
            try:
                self._show(self._flows.save(self.flow.id, outcome.document, self.flow.revision))
            except Conflict:
                self.refresh()
                continue
            if not same(before, self.document):
                history.append(_Change(before, self.document, selection))
            self._select(outcome.selection)
            return

    def _show(self, flow: SavedFlow) -> None:
        self.flow = flow
        self.outline: Outline = outline(flow.document)
        self._problems = None
        self._select(self.selection)

    def _select(self, selection: Selection | None) -> None:
        if selection is not None:
            self.select(*selection.steps, branch=selection.branch)


def _overwritten(edit: Edit, document: Document) -> Any:
    try:
        return edit.overwrites(document)
    except EditError:
        return None
