"""One setting in a form: its declaration, its value, and how to change it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import PydanticUndefined

from builder.declarations import bare, model_of
from builder.tree import Path
from flowloom.ui.form.bindings import bind
from flowloom.ui.form.target import Target
from nodes_library.settings import Holds

Level = tuple[type[BaseModel], dict[str, Any]]
"""A class of settings with the values that it has here."""


@dataclass(frozen=True)
class Field:
    target: Target
    path: Path
    info: FieldInfo
    levels: tuple[Level, ...]
    """The settings that hold it, outermost first."""

    @cached_property
    def hints(self) -> dict[str, Any]:
        return dict(self.info.json_schema_extra) if isinstance(self.info.json_schema_extra, dict) else {}

    @property
    def title(self) -> str:
        return self.info.title or str(self.path[-1]).replace("_", " ").capitalize()

    @property
    def kind(self) -> Any:
        return bare(self.info.annotation)

    @property
    def choices(self) -> tuple[Any, ...]:
        return get_args(self.kind) if get_origin(self.kind) is Literal else ()

    @property
    def default(self) -> Any:
        default = self.info.get_default(call_default_factory=True)
        return None if default is PydanticUndefined else default

    @property
    def value(self) -> Any:
        given = self.levels[-1][1].get(str(self.path[-1]))
        return self.default if given is None else given

    def holds(self, what: Holds) -> bool:
        return what in self.info.metadata

    @property
    def shown(self) -> bool:
        unusual = any(self._other(name) in values for name, values in self.hints.get("unusual_if", {}).items())
        if unusual and self.value == self.default:
            return False
        return all(self._other(name) in wanted for name, wanted in self.hints.get("shown_if", {}).items())

    def _other(self, dotted: str) -> Any:
        first, *rest = dotted.split(".")
        model, values = next(level for level in reversed(self.levels) if first in level[0].model_fields)
        for name in rest:
            inner = model_of(model.model_fields[first].annotation)
            if not (inner and isinstance(values.get(first), dict)):
                return None
            model, values, first = inner, values[first], name
        return values.get(first, model.model_fields[first].default)

    def save(self, value: Any) -> None:
        """A value that is the default is left out of the file."""
        if value is None or (value == self.default and not self.info.is_required()):
            self.target.unset(self.path)
        else:
            self.target.set(self.path, value)

    def bound(self, shown: Any, read: Callable[[Any], Any] = lambda typed: typed) -> dict[str, Any]:
        """A widget's label, help, key and callback. `read` turns what it holds into the setting's value."""
        binding = bind(self.target.key(self.path), shown, lambda typed: self.save(read(typed)))
        return {"label": self.title, "help": self.info.description, **binding}
