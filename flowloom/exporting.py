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


def python_files(studio: "Studio", document: Document) -> "Files":
    """Raises `FlowProblems` for a flow that cannot run."""
    from builder.export.project import python_project

    studio.toolbox.reload()
    if problems := studio.flows.problems(document):
        raise FlowProblems(problems)
    connections = studio.connections
    known = [*connections.saved(), *filter(None, [connections.environment])]
    return python_project(parts_of(studio, document), known, next(iter(connections.model_names()), None))


def python_notes(studio: "Studio", document: Document) -> list[str]:
    """What stays behind when a flow that has no problems is exported as Python."""
    from builder.export.project import left_behind

    return left_behind(parts_of(studio, document))


def file_stem(flow_name: object) -> str:
    """The flow's name as a file name that every system takes."""
    stem = re.sub(r'[\x00-\x1f<>:"/\\|?*]+', " ", as_text(flow_name)).encode()[:160].decode(errors="ignore")
    return stem.strip(" .") or "flow"
