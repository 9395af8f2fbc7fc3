"""Which steps of two versions of a flow are the same step, whether its settings differ, and what it reads."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from builder import references
from builder.outline import Place
from builder.plan import Plan
from nodes_library import templates
from nodes_library.node import Node
from nodes_library.nodes.parallel import Parallel
from nodes_library.settings import Holds
from nodes_library.sources import python_names, sources
from nodes_library.templates import Reference

_NOT_SETTINGS: Any = {"id": True, "note": True, "steps": True, "between": True, "branches": {"__all__": {"steps"}}}


def same(one: Any, other: Any) -> bool:
    """Whether two JSON values would be written alike. To Python, 1 equals True and the order of keys is nothing."""
    return one == other if isinstance(one, str) else one is other or json.dumps(one) == json.dumps(other)


def settings_of(node: Node) -> dict[str, Any]:
    """What decides a step's own work, defaults included."""
    return {"type": node.type_name, **node.model_dump(mode="json", by_alias=True, exclude=_NOT_SETTINGS)}


def reads(node: Node) -> list[Reference]:
    """The names in a step's templates and snippets, and `previous` if it uses that by itself."""
    routes_by_rules = isinstance(node, Parallel) and (node.router is None or node.router.by == "rules")
    found = [Reference("previous")] if node.passes_on or routes_by_rules else []
    for text, language, _ in sources(type(node), settings_of(node)):
        named = templates.references(text) if language is Holds.LIQUID else map(Reference, sorted(python_names(text)))
        found += [Reference(each.name, each.part) for each in named]
    return list(dict.fromkeys(found))


def read(names: Mapping[str, Any], reference: Reference) -> Any:
    """As much of a name's value as the reference depends on."""
    value = names[reference.name]
    if isinstance(value, Mapping) and reference.part not in (None, "size", "first", "last"):
        return value.get(reference.part)
    return value


class Likeness:
    """A step is known again by its id; failing that, by its settings; failing that, by its type and place."""

    def __init__(self, old: Plan, new: Plan) -> None:
        self.old, self.new = old, new
        self.renamed: dict[str, str] = {}
        """Old id to new id, where they differ."""
        gone = [place for place in old.nodes if place.id not in new.by_id]
        come = [place for place in new.nodes if place.id not in old.by_id]
        for fits in (self._alike_in_place, self._alike, _in_place):
            for place in list(gone):
                if found := next((each for each in come if each.type == place.type and fits(place, each)), None):
                    self.renamed[place.id] = found.id
                    gone.remove(place)
                    come.remove(found)
        self.before: Mapping[str, str] = {new_id: old_id for old_id, new_id in self.renamed.items()}
        """New id to old id, where they differ."""

    def _alike_in_place(self, old: Place, new: Place) -> bool:
        return _in_place(old, new) and self._alike(old, new)

    def _alike(self, old: Place, new: Place) -> bool:
        return not any(self._differences(old, new))

    def _differences(self, old: Place, new: Place) -> Iterator[str]:
        was = references.rewrite(settings_of(self.old.nodes[old]), self.renamed)
        now = settings_of(self.new.nodes[new])
        return (name for name, value in now.items() if not same(was.get(name), value))

    def now(self, old_id: str) -> Place | None:
        place = self.new.by_id.get(self.renamed.get(old_id, old_id))
        return place if place and self.then(place) else None

    def then(self, place: Place) -> Place | None:
        old = self.old.by_id.get(self.before.get(place.id, place.id))
        return old if old and old.type == place.type else None

    def changes(self, place: Place) -> list[str]:
        """The settings that differ in a step of the new flow. For one that is new, that is its `type`."""
        old = self.then(place)
        return list(self._differences(old, place)) if old and place in self.new.nodes else ["type"]


def _in_place(old: Place, new: Place) -> bool:
    return old.path == new.path
