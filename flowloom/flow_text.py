"""One tab's editing of a flow as YAML. Text that cannot become the flow is kept until its writer gives it up."""

from builder.checks import Problem, shape_problems, with_lines
from builder.edits.edit import same
from builder.flow_file import UnreadableFlow, read_flow, write_yaml
from builder.problems import FlowProblems
from builder.tree import Document
from flowloom.editing import Editor
from flowloom.flows import Conflict
from flowloom.versions import Versions
from nodes_library import limits
from nodes_library.errors import FlowloomError

_REASON = "Before editing the YAML"


class FlowText:
    def __init__(self, versions: Versions, editor: Editor) -> None:
        self._versions, self._editor, self._flow = versions, editor, editor.flow.id
        self.generation = 0
        """Goes up whenever `text` is replaced by anything but typing."""
        self.refusal: FlowloomError | None = None
        """Why the text is not the flow yet."""
        if draft := versions.store.draft(self._flow):
            self.text, self.base = draft
            self.refusal = self._unreadable() or Conflict("The flow has been changed since this text was written.")
        else:
            self._show_flow()
        self._stored = self.text
        """The last text that reached the database, as the flow or as a draft."""

    def follow(self) -> None:
        """Show edits made elsewhere, unless that would throw unsaved text away."""
        if not self.refusal and not same(self.base, self._editor.document):
            self._show_flow()

    def write(self, text: str) -> None:
        """Save the text as the flow. Edits made since the text was shown stay."""
        self._save(text, self.base)

    def overwrite(self) -> None:
        """Save the text although the flow has changed. What it replaces becomes a version."""
        self._save(self.text, None)

    def discard(self) -> None:
        self._versions.store.drop_draft(self._flow, self.text)
        self._show_flow()

    def document(self) -> Document:
        """What the text says. Raises `FlowloomError` unless that could be drawn on the canvas."""
        document = read_flow(self.text)
        if problems := list(shape_problems(document)):
            raise FlowProblems(with_lines(problems, self.text))
        return document

    def problems(self) -> list[Problem]:
        """What keeps the text from being saved or, once it is, the flow from running."""
        if isinstance(self.refusal, FlowProblems):
            return self.refusal.problems
        if isinstance(self.refusal, UnreadableFlow):
            return [Problem(None, str(self.refusal))]
        return [] if self.refusal else with_lines(self._editor.problems, self.text)

    def _save(self, text: str, base: Document | None) -> None:
        self.text = text
        try:
            document = self.document()
            self._versions.replace(self._editor, document, _REASON, base)
        except FlowloomError as error:
            self.refusal = error
            if len(text) <= limits.FLOW_FILE_BYTES:
                self._versions.store.put_draft(self._flow, text, self.base)
        else:
            self.base, self.refusal = document, None
            self._versions.store.drop_draft(self._flow, self._stored)
        self._stored = text

    def _unreadable(self) -> FlowloomError | None:
        try:
            self.document()
        except FlowloomError as error:
            return error
        return None

    def _show_flow(self) -> None:
        self.base = self._editor.document
        self.text, self.refusal = write_yaml(self.base), None
        self.generation += 1
