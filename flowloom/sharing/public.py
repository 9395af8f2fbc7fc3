"""A flow as visitors, MCP clients and holders of a key to that one flow may see it."""

from functools import lru_cache

from builder.engine.program import Program
from builder.keys import REMOVED, Cleaner
from builder.tree import Document
from flowloom.studio import Studio
from nodes_library.values import as_text


def public_document(studio: Studio, document: Document) -> Document:
    return _without_key_inputs(studio.flows.safe.without_keys(document))


def public_program(studio: Studio, snapshot: str) -> Program:
    """Only to be shown, never run. It blocks."""
    return _public(studio.programs.pinned(snapshot), frozenset(studio.connections.known_keys()))


@lru_cache(64)
def _public(program: Program, known_keys: frozenset[str]) -> Program:
    return Program(_without_key_inputs(Cleaner(known_keys).flow(program.plan.document)))


def _without_key_inputs(cleaned: Document) -> Document:
    """An input whose default is a key is not offered, so that a run takes the default."""
    if not isinstance(inputs := cleaned.get("inputs"), list):
        return cleaned
    return {**cleaned, "inputs": [field for field in inputs if REMOVED not in as_text(field)]}
