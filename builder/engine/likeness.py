"""Which steps of two versions of a flow are the same step, whether its settings differ, and what it reads."""

import json
from collections.abc import Mapping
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
        for by_settings, by_place in ((True, True), (True, False), (False, True)) if gone and come else ():
            self._match(gone, come, by_settings, by_place)
        self.before: Mapping[str, str] = {new_id: old_id for old_id, new_id in self.renamed.items()}
        """New id to old id, where they differ."""

    def _match(self, gone: list[Place], come: list[Place], by_settings: bool, by_place: bool) -> None:
        def mark(place: Place, settings: dict[str, Any]) -> str:
            return json.dumps([place.type, by_settings and settings, by_place and place.path])

        free: dict[str, list[Place]] = {}
        taken = set(self.renamed.values())
        for place in reversed(come):
            if place.id not in taken:
                free.setdefault(mark(place, settings_of(self.new.nodes[place])), []).append(place)
        for place in gone:
            if place.id not in self.renamed and (fitting := free.get(mark(place, self._as_named_now(place)))):
                self.renamed[place.id] = fitting.pop().id

    def _as_named_now(self, old: Place) -> dict[str, Any]:
        return references.rewrite(settings_of(self.old.nodes[old]), self.renamed)

    def now(self, old_id: str) -> Place | None:
        place = self.new.by_id.get(self.renamed.get(old_id, old_id))
        return place if place and self.then(place) else None

    def then(self, place: Place) -> Place | None:
        old = self.old.by_id.get(self.before.get(place.id, place.id))
        return old if old and old.type == place.type else None

    def changes(self, place: Place) -> list[str]:
        """The settings that differ in a step of the new flow. For one that is new, that is its `type`."""
        old = self.then(place)
        if old is None or place not in self.new.nodes:
            return ["type"]
        was = self._as_named_now(old)
        return [name for name, value in settings_of(self.new.nodes[place]).items() if not same(was.get(name), value)]
