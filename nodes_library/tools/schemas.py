"""Reduces any JSON Schema to the plain part that every provider and small models accept."""

from typing import Any
from urllib.parse import unquote

KEPT = ("description", "enum", "default", "minimum", "maximum")
TYPES = ("string", "number", "integer", "boolean", "array", "object")
MOST_PARTS = 400
"""Past this many parts, nested ones are described by their type alone. References can multiply without end."""


def resolve(value: Any, document: dict[str, Any]) -> dict[str, Any]:
    """The object that `value` is, or that its `$ref` points to inside `document`."""
    seen = set()
    while isinstance(value, dict) and isinstance(reference := value.get("$ref"), str):
        if reference in seen:
            raise ValueError(f"The reference '{reference}' points to itself.")
        if not reference.startswith("#"):
            raise ValueError(f"The reference '{reference}' points to another file. Bundle the files into one.")
        seen.add(reference)
        target: Any = document
        try:
            for part in unquote(reference).split("/")[1:]:
                key = part.replace("~1", "/").replace("~0", "~")
                target = target[int(key) if isinstance(target, list) else key]
            value = {**target, **{key: item for key, item in value.items() if key != "$ref"}}
        except (LookupError, TypeError, ValueError):
            raise ValueError(f"The reference '{reference}' points to nothing.") from None
    return value if isinstance(value, dict) else {}


def plain(schema: Any, document: dict[str, Any] | None = None) -> dict[str, Any]:
    """The schema with no references, unions or titles. References point into `document`, or else the schema."""
    return _Reducer(document or schema).reduce(schema, ())


class _Reducer:
    def __init__(self, document: dict[str, Any]) -> None:
        self.document = document
        self.parts = 0

    def reduce(self, source: Any, inside: tuple[Any, ...]) -> dict[str, Any]:
        self.parts += 1
        reference = source.get("$ref") if isinstance(source, dict) else None
        schema = resolve(source, self.document)
        deep = len(inside) > 12 or (self.parts > MOST_PARTS and len(inside) > 1)
        cut = deep or (reference is not None and reference in inside)
        inside = (*inside, reference)
        found = {} if cut else self.combine(schema, inside)
        found |= {key: schema[key] for key in KEPT if schema.get(key) is not None}
        if "const" in schema:
            found["enum"] = [schema["const"]]
        if kind := _kind(schema):
            found["type"] = kind
        if found.get("type") == "array" and ("items" in schema or "items" not in found):
            found["items"] = {} if cut else self.reduce(schema.get("items"), inside)
        if found.get("type") == "object":
            fields = found.setdefault("properties", {})
            for name, field in ({} if cut else schema.get("properties") or {}).items():
                if not resolve(field, self.document).get("readOnly"):
                    fields[name] = self.reduce(field, inside)
            own = schema.get("required")
            needed = [*found.pop("required", []), *(own if isinstance(own, list) else [])]
            if required := [name for name in fields if name in needed]:
                found["required"] = required
        return found

    def combine(self, schema: dict[str, Any], inside: tuple[Any, ...]) -> dict[str, Any]:
        """One schema for `allOf`, `anyOf` and `oneOf`. It accepts at least what they do, apart from null."""
        either = [*schema.get("anyOf", []), *schema.get("oneOf", [])]
        options = [self.reduce(one, inside) for one in either if resolve(one, self.document).get("type") != "null"]
        parts = [self.reduce(part, inside) for part in schema.get("allOf", [])]
        kinds = {option.get("type") for option in options}
        if len(options) == 1:
            parts += options
        elif kinds == {"object"}:
            names = dict.fromkeys(name for option in options for name in option["properties"])
            shared = {name: _common([option["properties"].get(name) for option in options]) for name in names}
            parts.append({"type": "object", "properties": shared})
        elif options:
            parts.append(_common(options))
        found: dict[str, Any] = {}
        for part in parts:
            if part.get("type") == "object":
                part["properties"] = found.get("properties", {}) | part["properties"]
                part["required"] = found.get("required", []) + part.get("required", [])
            found |= part
        return found


def _common(options: list[Any]) -> dict[str, Any]:
    """What alternatives agree on."""
    first, *rest = present = [option for option in options if option is not None]
    found = {key: value for key, value in first.items() if all(other.get(key) == value for other in rest)}
    if all("enum" in option for option in present):
        found["enum"] = [value for option in present for value in option["enum"]]
    if found.get("type") == "array":
        found.setdefault("items", {})
    return found


def _kind(schema: dict[str, Any]) -> str | None:
    stated = schema.get("type")
    kinds = [kind for kind in (stated if isinstance(stated, list) else [stated]) if kind in TYPES]
    if len(kinds) == 1:
        return str(kinds[0])
    return "object" if "properties" in schema and not kinds else None
