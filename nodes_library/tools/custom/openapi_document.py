"""Reads the operations of an OpenAPI 3 or Swagger 2 document."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal
from urllib.parse import urljoin

from nodes_library import limits
from nodes_library.errors import FlowloomError
from nodes_library.settings import Settings
from nodes_library.tools.custom.definition import Found
from nodes_library.tools.schemas import plain, resolve
from nodes_library.tools.tool import READING_METHODS
from nodes_library.values import as_text, shorten
from nodes_library.yaml_text import BadYaml, read_yaml

DOCUMENT_BYTES = 20 * limits.MB
MOST_VALUES = 2_000_000
"""With YAML aliases counted expanded."""
DEEPEST = 200
METHODS = ("get", "post", "put", "patch", "delete", "head")
FORM = "application/x-www-form-urlencoded"
SEPARATORS = {"spaceDelimited": " ", "pipeDelimited": "|", "ssv": " ", "pipes": "|", "tsv": "\t"}


class Place(Settings):
    """Where an argument goes. A `field` is one of the body's; a `body` is all of it."""

    where: Literal["path", "query", "header", "cookie", "field", "body"]
    name: str
    separator: str | None = None
    """What joins a list's items. Without one, the name is repeated."""
    deep: bool = False
    """Whether an object is sent as `name[key]=value`."""


class Operation(Found):
    method: str
    server: str
    path: str
    places: dict[str, Place]
    media_type: str | None = None
    key: Place | None = None
    """Where the document says that the secret goes."""

    @property
    def safe_to_repeat(self) -> bool:
        return self.method.upper() in READING_METHODS


@dataclass
class Reading:
    operations: list[Operation] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """The operations that cannot be tools, each with the reason."""


def read_document(source: str | bytes, url: str = "") -> Reading:
    """`url` is where the document came from, which relative server addresses start from."""
    document = _load(source)
    reading, found = Reading(), []
    for path, item in document["paths"].items():
        try:
            item = resolve(item, document) if path.startswith("/") else {}
        except ValueError as error:
            reading.skipped.append(f"{path}: {error}")
            continue
        for method in (method for method in METHODS if method in item):
            label = f"{method.upper()} {path}"
            try:
                found.append(_operation(document, url, path, item, method))
            except (AttributeError, LookupError, TypeError, ValueError) as error:
                why = error if type(error) is ValueError else "It is not written as OpenAPI describes."
                reading.skipped.append(f"{label}: {why}")
    if not found:
        raise FlowloomError(" ".join(["The document has no operation that can be a tool.", *reading.skipped[:3]]))
    uses = Counter(operation.name for operation in found)
    for one in found:
        name = one.name if uses[one.name] == 1 else f"{one.name} {one.method} {one.path}"
        reading.operations.append(one.model_copy(update={"name": name}))
    return reading


def _load(source: str | bytes) -> dict[str, Any]:
    if len(source) > DOCUMENT_BYTES:
        raise FlowloomError(f"The document is over the limit of {DOCUMENT_BYTES // limits.MB} MB.")
    try:
        try:
            loaded = json.loads(source.encode() if isinstance(source, str) else source)
        except ValueError:
            loaded = read_yaml(source, DOCUMENT_BYTES, DEEPEST)
        document = _as_json(loaded, [MOST_VALUES])
    except BadYaml as error:
        raise FlowloomError(f"The document cannot be read: {str(error)[0].lower()}{str(error)[1:]}") from None
    except RecursionError:
        raise FlowloomError("The document is nested too deeply, or holds itself.") from None
    if not isinstance(document, dict) or not isinstance(document.get("paths"), dict):
        raise FlowloomError(
            "That is not an OpenAPI document: it has no 'paths'. Look for a file such as openapi.json or openapi.yaml."
        )
    return document


def _as_json(value: Any, budget: list[int]) -> Any:
    budget[0] -= 1
    if budget[0] < 0:
        raise FlowloomError(f"The document is over the limit of {MOST_VALUES:,} values.")
    if isinstance(value, dict):
        return {str(key): _as_json(item, budget) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_json(item, budget) for item in value]
    if isinstance(value, date):
        return value.isoformat()
    return value if isinstance(value, str | int | float | None) else str(value)


def _operation(document: dict[str, Any], url: str, path: str, item: dict[str, Any], method: str) -> Operation:
    operation = item[method]
    key = _key(document, operation)
    listed = [resolve(one, document) for one in [*(item.get("parameters") or []), *(operation.get("parameters") or [])]]
    parameters = {(one["in"], str(one["name"])): one for one in listed}
    for name in re.findall(r"\{([^}]+)\}", path):
        parameters.setdefault(("path", name), {})
    arguments, body, media_type = _Arguments(), resolve(operation.get("requestBody"), document), None
    for (where, name), parameter in parameters.items():
        required = where == "path" or bool(parameter.get("required"))
        if where == "body":
            body = {"required": required, "content": {"application/json": parameter}}
        elif where not in ("path", "query", "header", "cookie", "formData"):
            raise ValueError(f"Its parameter '{name}' is in '{where}', not in path, query, header or cookie.")
        elif parameter.get("type") == "file":
            raise ValueError("It uploads a file.")
        elif not _is_ours(where, name, key):
            media_type = FORM if where == "formData" else media_type
            place = _place(where, name, parameter, "swagger" in document)
            arguments.add(place, _schema(parameter, document), required)
    if content := body.get("content"):
        media_type = _add_body(arguments, content, bool(body.get("required")), document)
    about = ". ".join(as_text(operation[part]).strip() for part in ("summary", "description") if operation.get(part))
    return Operation(
        name=str(operation.get("operationId") or f"{method} {path}"),
        description=shorten(about.replace(".. ", ". "), 1000) or f"{method.upper()} {path}",
        parameters=arguments.schema,
        method=method.upper(),
        server=_server(document, operation.get("servers") or item.get("servers") or document.get("servers"), url),
        path=path,
        places=arguments.places,
        media_type=media_type,
        key=key,
    )


class _Arguments:
    def __init__(self) -> None:
        self.schema: dict[str, Any] = {"type": "object", "properties": {}}
        self.places: dict[str, Place] = {}

    def add(self, place: Place, schema: dict[str, Any], required: bool) -> None:
        name = re.sub(r"[^\w.-]+", "_", place.name).strip("_")[:56] or "value"
        while name in self.places:
            name = f"{'body' if place.where == 'field' else place.where}_{name}"
        self.places[name] = place
        self.schema["properties"][name] = schema
        if required:
            self.schema.setdefault("required", []).append(name)


def _is_ours(where: str, name: str, key: Place | None) -> bool:
    """Whether Flowloom fills this parameter itself, so that no model is asked for it."""
    if key and (key.where, key.name.lower()) == (where, name.lower()):
        return True
    return where == "header" and name.lower() in ("accept", "content-type", "authorization")


def _place(where: Any, name: str, parameter: dict[str, Any], swagger: bool) -> Place:
    style = parameter.get("collectionFormat", "csv") if swagger else parameter.get("style", "form")
    repeats = style == "multi" if swagger else where == "query" and parameter.get("explode", style == "form")
    return Place(
        where="field" if where == "formData" else where,
        name=name,
        separator=None if repeats else SEPARATORS.get(style, ","),
        deep=style == "deepObject",
    )


def _schema(parameter: dict[str, Any], document: dict[str, Any]) -> dict[str, Any]:
    # A parameter that has `content` travels as one JSON text.
    schema = {"type": "string"} if "content" in parameter else plain(parameter.get("schema", parameter), document)
    about = shorten(parameter.get("description"), 500)
    return {"type": "string"} | schema | ({"description": about} if about else {})


def _add_body(arguments: _Arguments, content: dict[str, Any], required: bool, document: dict[str, Any]) -> str:
    kinds = [kind for wanted in ("json", FORM, "*/*", "text/", "xml") for kind in content if wanted in kind]
    if not kinds:
        raise ValueError(f"It takes {', '.join(content)}, not JSON, a form or text.")
    kind = "application/json" if "*" in kinds[0] else kinds[0]
    structured = "json" in kind or FORM in kind
    schema: dict[str, Any] = (
        plain((content[kinds[0]] or {}).get("schema"), document) if structured else {"type": "string"}
    )
    if not schema.get("properties"):
        arguments.add(Place(where="body", name="body"), schema or {"type": "object", "properties": {}}, required)
    for name, part in schema.get("properties", {}).items():
        arguments.add(Place(where="field", name=name), part, name in schema.get("required", []))
    return kind


def _key(document: dict[str, Any], operation: dict[str, Any]) -> Place | None:
    schemes = (document.get("components") or {}).get("securitySchemes") or document.get("securityDefinitions") or {}
    choices = operation.get("security") or document.get("security") or [schemes]
    for name in (name for choice in choices for name in choice):
        scheme = resolve(schemes.get(name), document)
        if scheme.get("type") == "apiKey" and scheme.get("in") in ("header", "query"):
            return Place(where=scheme["in"], name=scheme["name"])
        if scheme.get("type") == "http":
            break
    return None


def _server(document: dict[str, Any], servers: list[dict[str, Any]] | None, url: str) -> str:
    if servers:
        address = servers[0]["url"]
        for name, variable in (servers[0].get("variables") or {}).items():
            address = address.replace(f"{{{name}}}", str(variable["default"]))
    else:
        address = document.get("basePath", "/")
        if host := document.get("host"):
            address = f"{'https' if 'https' in document.get('schemes', ['https']) else 'http'}://{host}{address}"
    return str(urljoin(url, address))
