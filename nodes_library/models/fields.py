"""The fields of a structured answer: their schema, their wording for a model, and the check of what came back."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Literal
from unicodedata import normalize

from pydantic import model_validator

from nodes_library.models.messages import DECODER
from nodes_library.settings import Settings, setting
from nodes_library.values import as_number, as_text, shorten

FieldType = Literal["text", "number", "yes_no", "choice", "list", "objects"]

_SPELLINGS = {
    spelling: kind
    for kind, spellings in {
        "text": "text string str",
        "number": "number integer int float",
        "yes_no": "yesno yesorno boolean bool truefalse",
        "choice": "choice enum select",
        "list": "list array listoftext listoftexts listofstrings",
        "objects": "objects listofobjects objectlist",
    }.items()
    for spelling in spellings.split()
}
_LABELS = {
    "text": "Text",
    "number": "Number",
    "yes_no": "Yes or no",
    "choice": "One of several options",
    "list": "List of texts",
    "objects": "List of objects",
}
_TRUTHS = {"true": True, "yes": True, "是": True, "false": False, "no": False, "否": False}
_MOST_OBJECTS = 50


class Misfit(ValueError):
    """An answer does not have the fields. The message is for the model and for people."""


class NoJson(Misfit):
    """An answer holds no JSON object at all."""


class AnswerField(Settings):
    name: str = setting(..., "Name", "Later steps read it as step.name.")
    type: FieldType = setting("text", "Type", "What kind of value it holds.", labels=_LABELS)
    description: str = setting("", "Description", "Tells the model what to put here.", widget="line")
    options: list[str] = setting(
        [], "Options", "For a choice: what the model may pick.", widget="lines", shown_if={"type": ["choice"]}
    )
    fields: list["AnswerField"] = setting(
        [], "Fields", "For a list of objects: the fields of each one.", shown_if={"type": ["objects"]}
    )

    @model_validator(mode="before")
    @classmethod
    def _natural_spelling(cls, given: Any) -> Any:
        if isinstance(given, str):
            return {"name": given}
        if not isinstance(given, dict):
            return given
        implied = "choice" if given.get("options") else "objects" if given.get("fields") else "text"
        kind = given.get("type", implied)
        if isinstance(kind, str):
            kind = _SPELLINGS.get(re.sub(r"[\W_]", "", kind.lower()), kind)
        return {**given, "type": "objects" if kind == "list" and given.get("fields") else kind}


class Remark(AnswerField):
    """A text that is asked for, but whose absence spoils nothing."""


Fields = Sequence[AnswerField]


def field_problems(fields: Fields) -> Iterator[str]:
    for name, count in Counter(field.name for field in fields).items():
        if not name.strip():
            yield "An answer field has no name. Give it one, or remove it."
        elif count > 1:
            yield f"Two answer fields are called '{name}'. Rename one."
    for field in fields:
        if field.type == "choice" and not field.options:
            yield f"The answer field '{field.name}' is a choice with no options. List what the model may pick."
        if field.type == "objects":
            if not field.fields:
                yield f"The answer field '{field.name}' is a list of objects with no fields. Add at least one."
            yield from field_problems(field.fields)


def schema_of(fields: Fields) -> dict[str, Any]:
    """A JSON Schema within the strict subset that every provider takes."""
    properties = {}
    for field in fields:
        schema: dict[str, Any]
        if field.type == "objects":
            schema = {"type": "array", "items": schema_of(field.fields)}
        elif field.type == "list":
            schema = {"type": "array", "items": {"type": "string"}}
        elif field.type == "choice":
            schema = {"type": "string", "enum": list(dict.fromkeys(field.options))}
        else:
            schema = {"type": {"text": "string", "number": "number", "yes_no": "boolean"}[field.type]}
        properties[field.name] = schema | ({"description": field.description} if field.description else {})
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def in_words(fields: Fields, indent: str = "") -> str:
    """The fields as a short list. Local servers enforce a schema without ever showing it to the model."""
    lines = []
    for field in fields:
        kind = {
            "yes_no": "true or false",
            "choice": f"one of {as_text(field.options)}",
            "list": "list of texts",
            "objects": "list of objects",
        }.get(field.type, field.type)
        lines.append(f'{indent}- "{field.name}" ({kind}){": " if field.description else ""}{field.description}')
        if field.type == "objects":
            lines.append(in_words(field.fields, indent + "  "))
    return "\n".join(lines)


def read_answer(text: str, fields: Fields) -> dict[str, Any]:
    """The last JSON object in `text` that fits, also inside a code fence or among words. Raises `Misfit`."""
    misfits: list[Misfit] = []
    for found in reversed(list(_objects_in(text))):
        try:
            return _fit_object(found, fields)
        except Misfit as misfit:
            misfits.append(misfit)
    raise misfits[0] if misfits else NoJson("it is not a JSON object")


def _objects_in(text: str) -> Iterator[Any]:
    end = 0
    for _ in range(_MOST_OBJECTS):
        if (start := text.find("{", end)) < 0:
            return
        try:
            found, end = DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            end = max(start + 1, getattr(error, "pos", 0))
        else:
            yield found


def _fit_object(given: Any, fields: Fields) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise Misfit(f"{shorten(given)!r} should be an object")
    fitted = {}
    for field in fields:
        key = _match(field.name, list(given))
        value = None if key is None else given[key]
        if isinstance(field, Remark):
            value = as_text(value)
        if value is None:
            raise Misfit(f'"{field.name}" is missing')
        fitted[field.name] = _fit(value, field)
    return fitted


def _fit(value: Any, field: AnswerField) -> Any:
    """The value in the field's type. Only spellings that can mean nothing else are converted."""
    plain = not isinstance(value, list | dict)
    if field.type == "text" and plain:
        return as_text(value)
    if field.type == "number" and (number := as_number(value)) is not None and math.isfinite(number):
        return int(number) if number == number.to_integral_value() else float(number)
    if field.type == "yes_no" and (truth := _TRUTHS.get(_folded(as_text(value)))) is not None:
        return truth
    if field.type == "choice" and (option := _match(as_text(value), field.options)) is not None:
        return option
    if isinstance(value, list):
        if field.type == "objects":
            return [_fit_object(item, field.fields) for item in value]
        if field.type == "list" and not any(item is None or isinstance(item, list | dict) for item in value):
            return [as_text(item) for item in value]
    wanted = in_words([field.model_copy(update={"description": "", "fields": []})]).strip().removeprefix("- ")
    raise Misfit(f"{wanted} cannot be {shorten(value)!r}")


def _match(word: str, known: list[str]) -> str | None:
    if word in known:
        return word
    alike = {name for name in known if _folded(name) == _folded(word)}
    return alike.pop() if len(alike) == 1 else None


def _folded(word: str) -> str:
    return normalize("NFKC", word).strip().casefold()
