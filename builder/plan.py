"""A flow document read into its settings and nodes, with whatever could not be read."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from builder.header import Header
from builder.outline import Outline, Place
from builder.problems import Problem, explain
from builder.tree import Document, Path
from nodes_library.node import Node
from nodes_library.plugins import node_types
from nodes_library.values import nearest

Model = TypeVar("Model", bound=BaseModel)


class Plan(Outline):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.document = document
        self.problems: list[Problem] = []
        self.header = self._read(Header, document, None, ()) or Header()
        self.nodes: dict[Place, Node] = {place: node for place in self.places if (node := self._node(place))}

    def _node(self, place: Place) -> Node | None:
        node_type = node_types().get(place.type)
        if node_type is None:
            known = ", ".join(sorted(node_types()))
            cure = nearest(place.type, node_types()) or f" Install the package that adds it, or use one of: {known}."
            what = f"There is no node type '{place.type}'." if place.type else "The step has no `type`."
            self.problems.append(Problem(place.id, what + cure, path=(*place.path, "type")))
            return None
        settings = {**place.data, "id": place.id}
        del settings["type"]
        return self._read(node_type, settings, place.id, place.path)

    def _read(self, model: type[Model], settings: dict[str, Any], step: str | None, path: Path) -> Model | None:
        try:
            # A line such as `steps:` with nothing after it means the default.
            return model.model_validate({name: value for name, value in settings.items() if value is not None})
        except ValidationError as error:
            self.problems += [Problem(step, text, path=(*path, *where)) for where, text in explain(error, model)]
            return None
