"""A flow as a Mermaid diagram or as a Python project. Neither holds a key. These functions block."""

import re
from typing import TYPE_CHECKING

from builder.export.mermaid import mermaid
from builder.problems import FlowProblems
from builder.tree import Document
from flowloom.transfer import parts_of
from nodes_library.values import as_text

if TYPE_CHECKING:
    from builder.export.project import Files
    from flowloom.studio import Studio


def mermaid_text(studio: "Studio", document: Document) -> str:
    return mermaid(parts_of(studio, document).main)


def check_python(studio: "Studio", document: Document) -> None:
    """Raise `FlowloomError` if the flow could not run as a Python project."""
    studio.toolbox.reload()
    if problems := studio.flows.problems(document):
        raise FlowProblems(problems)


def python_files(studio: "Studio", document: Document) -> "Files":
    from builder.export.project import python_project

    check_python(studio, document)
    connections = studio.connections
    known = [*connections.saved(), *filter(None, [connections.environment])]
    return python_project(parts_of(studio, document), known, next(iter(connections.model_names()), None))


def file_stem(flow_name: object) -> str:
    """The flow's name as a file name that every system takes."""
    stem = re.sub(r'[\x00-\x1f<>:"/\\|?*]+', " ", as_text(flow_name)).encode()[:160].decode(errors="ignore")
    return stem.strip(" .") or "flow"
