"""Moves flows out and in: a download with all that the flow needs, and an upload that says first what it will do."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from builder.bundle import included_flows, is_program, without_command
from builder.checks import shape_problems, with_lines
from builder.export.keys import REMOVED, removed_from, without_keys
from builder.export.parts import Parts
from builder.flow_file import INCLUDED, read_flow, write_yaml
from builder.problems import FlowProblems, Problem
from builder.tree import Document
from flowloom import gallery
from flowloom.flows import UNTITLED, SavedFlow
from flowloom.placing import Placing
from nodes_library.documents.naming import meant
from nodes_library.errors import FlowloomError
from nodes_library.values import as_text, shorten

if TYPE_CHECKING:
    from flowloom.studio import Studio

FindFlow = Callable[[str], Document | None]


def parts_of(studio: "Studio", document: Document, find_flow: FindFlow | None = None) -> Parts:
    """The flow with what it needs, and without keys."""
    parts = _gathered(studio, document, find_flow or studio.flows.flow).by_name()
    return without_keys(parts, studio.connections.known_keys())


def bundle_text(studio: "Studio", document: Document, included: Mapping[str, Document] | None = None) -> str:
    """A flow file that works elsewhere. `included` are pinned flows to take in place of saved ones. It blocks."""

    def find_flow(reference: str) -> Document | None:
        # Every Flowloom has the gallery.
        if reference.startswith(gallery.PREFIX):
            return None
        return studio.flows.flow(reference) if included is None else included.get(reference)

    parts = parts_of(studio, document, find_flow)
    carried = {"flows": parts.flows, "tools": [without_command(data) for data in parts.tools.values()]}
    carried = {key: value for key, value in carried.items() if value}
    text = write_yaml(parts.main | ({INCLUDED: carried} if carried else {}))
    if carried:
        try:
            read_flow(text.encode())
        except FlowloomError as error:
            raise FlowloomError(f"With what it includes, the file could not be uploaded again. {error}") from None
    return f"# Keys were left out of this file. {REMOVED} stands where each one was.\n" * (REMOVED in text) + text


@dataclass(frozen=True)
class Upload:
    """What a file would bring. Reading it has saved nothing and called nothing."""

    name: str
    hosts: list[str]
    missing: list[str]
    """What must be set up before it can run."""
    changes: list[str]
    """What is added beside the flow, and what it uses of the user's own."""
    problems: list[Problem]
    placing: Placing

    def summary(self) -> list[str]:
        calls = f"It calls: {', '.join(self.hosts)}." if self.hosts else "It calls no web address of its own."
        return [calls, *self.missing, *self.changes]

    def save(self) -> SavedFlow:
        """Save all of it, or nothing. Unknown nodes and other problems are kept, to be put right on the canvas."""
        return self.placing.save()


def read_upload(studio: "Studio", data: bytes | str) -> Upload:
    """Raises `FlowloomError` for a file that cannot be imported. It blocks."""
    document = read_flow(data)
    studio.toolbox.reload()
    problems = with_lines(studio.flows.problems(document), data)
    if any(shape_problems(document)):
        raise FlowProblems(problems)
    for name, inner in included_flows(document).items():
        for problem in shape_problems(inner):
            raise FlowloomError(f"The included flow '{name}' cannot be read. {problem}")
    whole = _gathered(studio, document, studio.flows.flow)
    placing = Placing(studio, document, whole)
    name = as_text(document.get("name")).strip() or UNTITLED
    changes = [*placing.changes(), *_own_things(studio, document, whole, placing)]
    return Upload(name, whole.hosts(), list(_missing(studio, whole)), changes, problems, placing)


def _gathered(studio: "Studio", document: Document, find_flow: FindFlow) -> Parts:
    return Parts.of(document, find_flow, [added.data for added in studio.toolbox.added() if added.tools])


def _missing(studio: "Studio", whole: Parts) -> Iterator[str]:
    models, secrets = studio.connections.model_names(), [each.name for each in studio.connections.saved("secret")]
    for name in whole.model_connections():
        if name is None and not models:
            yield "It needs a chat model. Connect one on the Connections page."
        elif name is not None and name not in models:
            yield f"The connection '{shorten(name)}' is missing. Add it on the Connections page."
    for name in whole.named("secret"):
        if name not in secrets:
            yield f"The secret '{shorten(name)}' is missing. Add it on the Connections page."
    for name in whole.named("collection"):
        if not meant(name, studio.flows.collections()):
            yield f"The documents of '{shorten(name)}' are not in the file. Add them on the Documents page."
    for name, data in whole.tools.items():
        if is_program(data) and not data.get("command"):
            yield f"The MCP server '{name}' is a program, which no file may set up. Add it by hand on the Tools page."
    for place in removed_from(whole):
        yield f"A key was left out of {place}. Store your own as a secret, and use it in place of {REMOVED}."


def _own_things(studio: "Studio", document: Document, whole: Parts, placing: Placing) -> Iterator[str]:
    for reference, found in whole.flows.items():
        if reference not in included_flows(document) and not reference.startswith(gallery.PREFIX):
            yield f"It runs your flow '{shorten(found.get('name'))}', which is not in the file."
    for name, data in whole.tools.items():
        if name not in placing.tools and (data.get("command") or not is_program(data)):
            yield f"It uses your {'MCP server' if data['kind'] == 'mcp' else 'tool'} '{name}', as you set it up."
    for name in whole.named("collection"):
        if meant(name, studio.flows.collections()):
            yield f"It searches your collection '{name}'."
    secrets = whole.named("secret")
    for secret in studio.connections.saved("secret"):
        if secret.name in secrets:
            yield f"It uses your secret '{secret.name}', which is sent only to {secret.base_url}."
