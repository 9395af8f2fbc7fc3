"""Finds and changes the flows, tools, connections, secrets and collections that a flow or a tool's definition names."""

from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from functools import cache
from typing import Any, Literal, get_args

from pydantic import BaseModel

from builder.bundle import ToolData
from builder.tree import Document, walk
from nodes_library.plugins import node_types

Kind = Literal["flow", "tool", "connection", "secret", "collection"]
Name = tuple[Kind, str]
Change = Callable[[Kind, str], str]

_KINDS: dict[Any, Kind] = {
    "flow": "flow",
    "tool": "tool",
    "tools": "tool",
    "connection": "connection",
    "secret": "secret",
    "collection": "collection",
}
"""By the form control of the setting, so that a node type from another package needs to declare nothing more."""


def names_in(document: Document) -> list[Name]:
    found: dict[Name, None] = {}

    def note(kind: Kind, name: str) -> str:
        found[kind, name] = None
        return name

    _change_steps(deepcopy(document), note)
    return list(found)


def renamed(document: Document, names: Mapping[Name, str]) -> Document:
    return _change_steps(deepcopy(document), lambda kind, name: names.get((kind, name), name))


def names_in_tool(data: ToolData) -> Iterator[Name]:
    if data["kind"] == "flow":
        yield "flow", data["flow"]
    if data["kind"] == "documents":
        yield "collection", data["collection"]
    if secret := data.get("request", data).get("connection"):
        yield "secret", secret
    for secret in data.get("secret_environment", {}).values():
        yield "secret", secret


def renamed_tool(data: ToolData, names: Mapping[Name, str]) -> ToolData:
    return data | {"flow": names.get(("flow", data["flow"]), data["flow"])} if data["kind"] == "flow" else data


def _change_steps(document: Document, change: Change) -> Document:
    for step in walk(document):
        if node_type := node_types().get(str(step.get("type"))):
            _change(node_type, step, change)
    return document


def _change(model: type[BaseModel], settings: Any, change: Change) -> None:
    for each in settings if isinstance(settings, list) else [settings]:
        for key, inside in _naming_fields(model).items() if isinstance(each, dict) else ():
            value = each.get(key)
            if not isinstance(inside, str):
                _change(inside, value, change)
            elif isinstance(value, list):
                each[key] = [change(inside, name) if isinstance(name, str) else name for name in value]
            elif value and isinstance(value, str | int):
                each[key] = change(inside, str(value))


@cache
def _naming_fields(model: type[BaseModel]) -> dict[str, Kind | type[BaseModel]]:
    found: dict[str, Kind | type[BaseModel]] = {}
    for name, field in model.model_fields.items():
        hints = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
        if inside := _KINDS.get(hints.get("widget")) or _model_in(field.annotation):
            found[field.alias or name] = inside
    return found


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
