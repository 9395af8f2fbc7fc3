"""What a class of settings declares, in words: for reference pages, diffs, and a model that writes flows."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from inspect import cleandoc
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from nodes_library.node import Node
from nodes_library.settings import Holds

_KINDS = {str: "text", int: "whole number", float: "number", bool: "true or false", dict: "object", list: "list"}
_BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}


def bare(annotation: Any) -> Any:
    """A type without its `Annotated` marks and its `| None`."""
    if get_origin(annotation) is Annotated:
        return bare(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        kinds = [kind for kind in get_args(annotation) if kind is not NoneType]
        return bare(kinds[0]) if len(kinds) == 1 else annotation
    return annotation


def model_of(annotation: Any) -> type[BaseModel] | None:
    kind = bare(annotation)
    return kind if isinstance(kind, type) and issubclass(kind, BaseModel) else None


@dataclass(frozen=True)
class Declared:
    key: str
    """Its name in the flow file."""
    info: FieldInfo

    @property
    def title(self) -> str:
        return self.info.title or self.key

    @property
    def about(self) -> str:
        return self.info.description or ""

    @property
    def default(self) -> Any:
        return None if self.info.is_required() else self.info.get_default(call_default_factory=True)

    def hint(self, name: str) -> Any:
        return self.info.json_schema_extra.get(name) if isinstance(self.info.json_schema_extra, dict) else None

    @property
    def is_chain(self) -> bool:
        return Holds.STEPS in self.info.metadata

    @property
    def is_list(self) -> bool:
        return get_origin(bare(self.info.annotation)) is list

    @property
    def inner(self) -> type[BaseModel] | None:
        """The class of settings that it holds, alone or as a list."""
        kind = bare(self.info.annotation)
        return model_of(get_args(kind)[0] if self.is_list else kind)

    @property
    def kind(self) -> str:
        """What it takes, such as "whole number, at least 1"."""
        kind, marks = bare(self.info.annotation), self.info.metadata
        if self.is_chain:
            return "list of steps"
        if self.inner:
            return f"list of {self.inner.__name__}" if self.is_list else self.inner.__name__
        if get_origin(kind) is Literal:
            return " or ".join(map(str, get_args(kind)))
        words = "list of texts" if kind == list[str] else _KINDS.get(get_origin(kind) or kind, "any value")
        if Holds.PYTHON in marks:
            return "Python"
        if Holds.LIQUID in marks:
            return "template" if kind is str else f"{words} with templates"
        bounds = [
            f"{say} {getattr(mark, name)}" for name, say in _BOUNDS.items() for mark in marks if hasattr(mark, name)
        ]
        return ", ".join([words, *bounds])


@cache
def declared(model: type[BaseModel]) -> Mapping[str, Declared]:
    model.model_rebuild()
    return {info.alias or name: Declared(info.alias or name, info) for name, info in model.model_fields.items()}


def own_settings(node: type[Node]) -> list[Declared]:
    """Without those that every step has."""
    return [each for key, each in declared(node).items() if key not in declared(Node)]


def inner_classes(settings: list[Declared]) -> list[type[BaseModel]]:
    """The classes of settings inside these, at any depth."""
    found = list(dict.fromkeys(each.inner for each in settings if each.inner))
    for model in found:
        found.extend(each.inner for each in declared(model).values() if each.inner and each.inner not in found)
    return found


def explanation(node: type[Node]) -> str:
    return cleandoc(node.__doc__ or node.palette[0].about)
