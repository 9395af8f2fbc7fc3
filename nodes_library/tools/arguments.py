"""Checks a tool's arguments against its schema, forgiving the ways in which forms and models spell values."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from nodes_library.errors import StepError
from nodes_library.values import as_number, as_text, nearest, shorten

WORDS = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "yes or no",
    "array": "a list",
    "object": "an object",
}
CLASSES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "number": (int, float),
    "integer": (int,),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}


def name_problems(tool: str, schema: Mapping[str, Any], arguments: Mapping[str, Any]) -> Iterator[str]:
    """The arguments that are missing or that the tool does not have."""
    known = schema.get("properties", {})
    for name in arguments:
        if name not in known and not schema.get("additionalProperties"):
            takes = f" It takes: {', '.join(known)}." if known else " It takes none."
            yield f"The tool '{tool}' has no argument '{name}'.{nearest(name, known) or takes}"
    for name in schema.get("required", []):
        if arguments.get(name) is None:
            yield f"The tool '{tool}' needs a value for '{name}'."


def bad_arguments(tool: str, faults: list[str]) -> StepError:
    return StepError(f"The tool '{tool}' cannot use its arguments: {'; '.join(faults[:5])}.", final=True)


def given(tool: str, schema: Mapping[str, Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments in their declared types where they spell one, without the optional ones left blank."""
    required = schema.get("required", [])
    present = {name: value for name, value in arguments.items() if name in required or value not in (None, "")}
    if problems := list(name_problems(tool, schema, present)):
        raise StepError(" ".join(problems), final=True)
    return {name: _read(value, schema["properties"].get(name, {})) for name, value in present.items()}


def checked(tool: str, schema: Mapping[str, Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """As `given`, for a tool that has only a plain schema to check its arguments with."""
    values = given(tool, schema, arguments)
    fields = schema["properties"]
    if faults := [fault for name, value in values.items() for fault in _faults(name, value, fields.get(name, {}))]:
        raise bad_arguments(tool, faults)
    return values


def _read(value: Any, schema: Mapping[str, Any]) -> Any:
    kind = schema.get("type")
    if kind == "string" and value is not None:
        return as_text(value)
    if kind in ("number", "integer") and (number := as_number(value)) is not None and abs(number.adjusted()) < 300:
        return int(number) if number == number.to_integral_value() else float(number)
    if kind == "boolean" and isinstance(value, str):
        return {"true": True, "yes": True, "false": False, "no": False}.get(value.strip().lower(), value)
    if kind in ("array", "object") and isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if kind == "array" and isinstance(value, list):
        return [_read(item, schema.get("items", {})) for item in value]
    if kind == "object" and isinstance(value, dict):
        return {name: _read(item, schema.get("properties", {}).get(name, {})) for name, item in value.items()}
    return value


def _faults(name: str, value: Any, schema: Mapping[str, Any]) -> Iterator[str]:
    # Bounds and nested values are left to the service behind the tool, which knows the full schema.
    kind = schema.get("type")
    if kind and type(value) not in CLASSES[kind]:
        yield f"'{name}' is '{shorten(value)}', but it should be {WORDS[kind]}"
    elif "enum" in schema and value not in schema["enum"]:
        yield f"'{name}' is '{shorten(value)}', but it should be one of {shorten(schema['enum'], 300)}"
