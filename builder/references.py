"""Rewrites the names that a step reads, when other steps are renamed or copied."""

import re
from collections.abc import Mapping

from builder.tree import StepData
from nodes_library import templates
from nodes_library.errors import StepError
from nodes_library.plugins import node_types
from nodes_library.settings import Holds
from nodes_library.sources import map_sources, python_uses


def rewrite(step: StepData, renamed: Mapping[str, str]) -> StepData:
    """A copy of the step whose own templates, conditions and code read the new names. Its inner steps stay."""
    node_type = node_types().get(str(step.get("type")))
    if node_type is None:
        return step

    def change(text: str, language: Holds, _field: str) -> str:
        if not any(old in text for old in renamed):
            return text
        return _in_python(text, renamed) if language is Holds.PYTHON else _in_liquid(text, renamed)

    changed: StepData = map_sources(node_type, step, change)
    return changed


def _in_liquid(text: str, renamed: Mapping[str, str]) -> str:
    try:
        found = templates.references(text)
    except StepError:
        return text
    for reference in reversed(found):
        if reference.name in renamed:
            start = text.index(reference.name, reference.index)
            text = text[:start] + renamed[reference.name] + text[start + len(reference.name) :]
    return text


def _in_python(text: str, renamed: Mapping[str, str]) -> str:
    lines = re.findall(rb"[^\r\n]*(?:\r\n?|\n|$)", text.encode())
    for use in sorted(python_uses(text), key=lambda use: (use.lineno, use.col_offset), reverse=True):
        line = lines[use.lineno - 1]
        if use.id in renamed and line[use.col_offset : use.end_col_offset] == use.id.encode():
            lines[use.lineno - 1] = line[: use.col_offset] + renamed[use.id].encode() + line[use.end_col_offset :]
    return b"".join(lines).decode()
