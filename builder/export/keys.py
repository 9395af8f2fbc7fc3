"""Takes keys and passwords that were typed into a flow or a tool out of what leaves the application."""

from collections.abc import Iterable

from builder.export.parts import Parts
from builder.keys import REMOVED, Cleaner
from builder.tree import StepData, walk
from nodes_library.values import as_text

__all__ = ["REMOVED", "own_settings", "removed_from", "without_keys"]


def without_keys(parts: Parts, stored: Iterable[str]) -> Parts:
    """A copy with `REMOVED` in the place of each key. `stored` are the keys that the application holds."""
    cleaner = Cleaner(stored)
    flows = {name: cleaner.flow(document) for name, document in parts.flows.items()}
    return Parts(cleaner.flow(parts.main), flows, {name: cleaner.tool(data) for name, data in parts.tools.items()})


def removed_from(parts: Parts) -> list[str]:
    """Where keys have been taken out, in words."""
    places = []
    for document in parts.documents:
        flow = "" if document is parts.main else f" of '{as_text(document.get('name'))}'"
        places += [f"the settings{flow or ' of the flow'}"] * (REMOVED in as_text(own_settings(document)))
        places += [
            f"step '{step.get('id')}'{flow}" for step in walk(document) if REMOVED in as_text(own_settings(step))
        ]
    return places + [f"tool '{name}'" for name, data in parts.tools.items() if REMOVED in as_text(data)]


def own_settings(step: StepData) -> StepData:
    return {key: value for key, value in step.items() if key not in ("steps", "between", "branches")}
