"""A problem in a flow, and pydantic's complaints in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from builder.tree import Path
from nodes_library.errors import FlowloomError
from nodes_library.values import nearest, shorten

_MUST_BE = {
    "string_type": "text (put it in quotes)",
    "list_type": "a list",
    "dict_type": "an object of names and values",
    "model_type": "an object of settings",
    "bool": "true or false",
    "int": "a whole number",
    "float": "a number",
}


@dataclass(frozen=True)
class Problem:
    step: str | None
    message: str
    line: int | None = None
    path: Path = ()

    def __str__(self) -> str:
        where = [f"line {self.line}"] * bool(self.line) + [f"step '{self.step}'"] * bool(self.step)
        prefix = ", ".join(where)
        return f"{prefix[0].upper()}{prefix[1:]}: {self.message}" if prefix else self.message


class FlowProblems(FlowloomError):
    def __init__(self, problems: list[Problem]) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems


def explain(error: ValidationError, model: type[BaseModel]) -> Iterator[tuple[Path, str]]:
    """Each complaint as the path of the setting and a sentence."""
    for detail in error.errors(include_url=False):
        yield detail["loc"], _sentence(detail, model)


def _sentence(detail: ErrorDetails, model: type[BaseModel]) -> str:
    kind, where, given = detail["type"], detail["loc"], detail["input"]
    name = "".join(f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in where).lstrip(".")
    if kind == "missing":
        return f"The setting `{name}` is missing. Fill it in."
    if kind == "extra_forbidden":
        cure = nearest(str(where[-1]), _fields_at(model, where[:-1])) or " Remove it, or upgrade Flowloom."
        return f"There is no setting `{name}`.{cure}"
    if kind in ("too_short", "string_too_short"):
        return f"`{name}` is empty. Fill it in."
    if kind == "value_error":
        return (f"`{name}`: " if name else "") + detail["msg"].removeprefix("Value error, ")
    wanted = _MUST_BE.get(kind) or _MUST_BE.get(kind.partition("_")[0])
    rule = f"must be {wanted}" if wanted else detail["msg"].replace("Input should", "must")
    field = _fields_at(model, where[:-1]).get(str(where[-1])) if where else None
    label = f"{field.title} (`{name}`)" if field and field.title else f"`{name}`"
    return f"{label} {rule}, but it is {shorten(given, 40) or 'empty'}."


def _fields_at(annotation: Any, path: Path) -> dict[str, FieldInfo]:
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return {name: field for inner in get_args(annotation) for name, field in _fields_at(inner, path).items()}
    fields = {field.alias or name: field for name, field in annotation.model_fields.items()}
    keys = tuple(key for key in path if isinstance(key, str))
    if not keys:
        return fields
    return _fields_at(fields[keys[0]].annotation, keys[1:]) if keys[0] in fields else {}
