"""The palette entries of all node types, and the steps that they make."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from builder.edits.edit import copied
from builder.edits.outline import EditError
from nodes_library.node import PaletteEntry
from nodes_library.plugins import node_types


@cache
def entries() -> Mapping[str, tuple[str, PaletteEntry]]:
    """Each entry by its key, with its node's `type`."""
    found: dict[str, tuple[str, PaletteEntry]] = {}
    for type_name, node in node_types().items():
        for entry in node.palette:
            found.setdefault(entry.key, (type_name, entry))
    return found


def new_step(key: str) -> dict[str, Any]:
    """Its id is only a wish, which `free_id` makes valid and free."""
    if key not in entries():
        raise EditError(f"The palette has no '{key}'. Reload the page to see what is installed.")
    type_name, entry = entries()[key]
    return {"id": entry.title.lower(), "type": type_name, **copied(dict(entry.settings))}
