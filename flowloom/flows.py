"""What people do with saved flows: make, find, save, copy, import and delete them."""

import secrets
from collections.abc import Mapping
from itertools import count

from builder.checks import Problem, check
from builder.flow_file import FORMAT, check_limits
from builder.tree import Document, walk
from flowloom import gallery
from flowloom.key_safe import KeySafe
from flowloom.toolbox import Toolbox
from nodes_library.documents import sample
from nodes_library.errors import FlowloomError
from nodes_library.tools.tool import Tool
from nodes_library.values import as_text, nearest
from storage.documents import DocumentStore
from storage.flows import FlowContent, FlowStore, FlowSummary, SavedFlow

__all__ = ["Conflict", "FlowSummary", "Flows", "NotFound", "SavedFlow"]

UNTITLED = "Untitled flow"


class NotFound(FlowloomError):
    pass


class Conflict(FlowloomError):
    """Someone else saved or answered first."""


class Flows:
    """Also the `Catalog` that flows are checked against."""

    def __init__(self, store: FlowStore, toolbox: Toolbox, safe: KeySafe) -> None:
        self.store = store
        self.toolbox = toolbox
        self.safe = safe

    @property
    def tools(self) -> Mapping[str, Tool]:
        return self.toolbox.tools

    def flow(self, reference: str) -> Document | None:
        try:
            return self.resolve(reference).document
        except NotFound:
            return None

    def collections(self) -> list[str]:
        return [*sorted(DocumentStore(self.store.database).counts(), key=str.casefold), sample.NAME]

    def problems(self, document: Document) -> list[Problem]:
        return check(document, self)

    def get(self, flow_id: str) -> SavedFlow:
        if saved := self.store.get(flow_id):
            return saved
        raise NotFound(f"There is no saved flow '{flow_id}'. It may be in the bin.")

    def resolve(self, reference: str) -> SavedFlow:
        """The flow with this id or name, or `gallery:NAME`."""
        if reference.startswith(gallery.PREFIX):
            name = reference.removeprefix(gallery.PREFIX)
            if document := gallery.example(name):
                return SavedFlow(reference, document["name"], document, 0)
            cure = nearest(name, gallery.names()) or f" It has: {', '.join(gallery.names())}."
            raise NotFound(f"The gallery has no flow '{name}'.{cure}")
        if saved := self.store.get(reference):
            return saved
        same = self.store.named(reference)
        if len(same) > 1:
            raise NotFound(f"Several flows are named '{reference}'. Use an id: {', '.join(each.id for each in same)}.")
        if not same:
            cure = nearest(reference, (each.name for each in self.search(most=1000)))
            raise NotFound(f"There is no saved flow '{reference}'.{cure}")
        return same[0]

    def search(self, text: str = "", *, most: int | None = None, in_bin: bool = False) -> list[FlowSummary]:
        return self.store.search(text, most=most, in_bin=in_bin)

    def create(self, document: Document | None = None) -> SavedFlow:
        """Save a new flow, under a name that no other has."""
        document = document or {"flowloom": FORMAT, "name": UNTITLED, "steps": []}
        name = _name(document)
        taken = self.store.names_from(name)
        if name in taken:
            document = {**document, "name": next(free for n in count(2) if (free := f"{name} {n}") not in taken)}
        return self.store.add(secrets.token_hex(6), _content(document))

    def save(self, flow_id: str, document: Document, revision: int) -> SavedFlow:
        if saved := self.store.replace(flow_id, _content(document), revision, self.safe.sealed):
            return saved
        raise Conflict(f"'{self.get(flow_id).name}' was changed elsewhere since you opened it.")

    def rename(self, flow_id: str, name: str) -> SavedFlow:
        saved = self.get(flow_id)
        return self.save(flow_id, {**saved.document, "name": name.strip() or UNTITLED}, saved.revision)

    def duplicate(self, flow_id: str) -> SavedFlow:
        saved = self.get(flow_id)
        return self.create({**saved.document, "name": f"{saved.name} (copy)"})

    def delete(self, flow_id: str) -> None:
        """Move a flow to the bin."""
        self.store.set_binned(flow_id, True)

    def restore(self, flow_id: str) -> None:
        self.store.set_binned(flow_id, False)

    def purge(self, flow_id: str) -> None:
        self.store.purge(flow_id)


def _name(document: Document) -> str:
    return as_text(document.get("name")).strip() or UNTITLED


def _content(document: Document) -> FlowContent:
    check_limits(document)
    return FlowContent(_name(document), as_text(document.get("description")), sum(1 for _ in walk(document)), document)
