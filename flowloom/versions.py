"""A flow's history: its versions, their names, and replacing the whole flow without losing what it was."""

from functools import partial
from typing import TYPE_CHECKING

from builder.edits import Replace
from builder.edits.edit import same
from builder.edits.merge import Clash, merge
from builder.flow_file import check_limits
from builder.keys import REMOVED
from builder.tree import Document, walk
from flowloom.editing import EditConflict, Editor
from flowloom.flows import Conflict, NotFound
from flowloom.key_safe import SEALED
from nodes_library.errors import FlowloomError
from nodes_library.values import as_text
from storage.versions import Version, VersionStore, digest_of

if TYPE_CHECKING:
    from flowloom.studio import Studio

__all__ = ["Version", "Versions", "digest_of"]

LONGEST_NAME = 100


class Versions:
    """Saving a flow keeps a version for each burst of work by itself. These are the ones kept on purpose.

    A key that was typed into the flow is stored encrypted, is never shown, and comes back with a restore.
    """

    def __init__(self, studio: "Studio") -> None:
        self.store, self._safe = VersionStore(studio.database), studio.flows.safe

    def list(self, flow_id: str, *, most: int | None = None, named: bool = False) -> list[Version]:
        """Newest first."""
        return self.store.list(flow_id, most=most, named=named)

    def _stored(self, flow_id: str, number: int) -> Document:
        if (stored := self.store.document(flow_id, number)) is None:
            raise NotFound(f"This flow has no version {number}.")
        return stored

    def document(self, flow_id: str, number: int) -> Document:
        """To show, so without keys."""
        stored = self._stored(flow_id, number)
        stored.pop(SEALED, None)
        # A key can come to be known after the version was kept, by being stored.
        if (cleaned := self._safe.without_keys(stored)) != stored:
            self.take_keys_out(flow_id)
        return cleaned

    def take_keys_out(self, flow_id: str) -> None:
        self.store.rewrite(flow_id, partial(self._safe.sealed_again, by=self._safe))

    def keep(self, flow_id: str, reason: str = "") -> int:
        """The number of the version that holds the flow as it is now."""
        if (number := self.store.keep(flow_id, reason, self._safe.sealed)) is None:
            raise NotFound(f"There is no saved flow '{flow_id}'.")
        return number

    def name(self, flow_id: str, number: int | None, name: str) -> int:
        """Name a version, or with None the flow as it is now. An empty name takes the name away."""
        name = " ".join(name.split())
        if len(name) > LONGEST_NAME:
            raise FlowloomError(f"A version's name can have at most {LONGEST_NAME} characters. Choose a shorter one.")
        number = self.keep(flow_id) if number is None else number
        self.store.set_name(flow_id, number, name)
        return number

    def restore(self, editor: Editor, number: int) -> bool:
        """False if a key is missing from it, as under another master key."""
        document = self._safe.opened(self._stored(editor.flow.id, number))
        self.replace(editor, document, f"Before restoring version {number}")
        return REMOVED not in as_text(document)

    def replace(self, editor: Editor, document: Document, reason: str, base: Document | None = None) -> None:
        """Make `document` the flow, as one edit that can be undone, after keeping the flow as a version.

        With `base`, the document that it was made from, whatever was changed since then stays. Raises `Conflict`,
        and changes nothing, if both changed the same part.
        """
        check_limits(document)
        while True:
            editor.refresh()
            try:
                merged = document if base is None else merge(base, document, editor.document)
            except Clash:
                raise Conflict("The same part of the flow has been changed in the meantime.") from None
            if same(merged, editor.document):
                return
            self.keep(editor.flow.id, reason)
            waiting = len(editor.conflicts)
            editor.apply(Replace(document=merged))
            if len(editor.conflicts) == waiting:
                return
            # Another tab saved in between, so that has to be kept and merged too.
            editor.conflicts.pop()

    def set_aside(self, flow_id: str, conflict: EditConflict) -> None:
        """Keep the edit that could not be saved, so that it outlasts any choice and the tab itself."""
        steps = sum(1 for _ in walk(conflict.document))
        self.store.keep_aside(
            flow_id, conflict.document, steps, "An edit that clashed with another tab", self._safe.sealed
        )

    def settle(self, editor: Editor, *, keep_mine: bool) -> None:
        if keep_mine:
            self.keep(editor.flow.id, "The other tab's edit, before it was replaced")
        editor.resolve(keep_mine=keep_mine)
