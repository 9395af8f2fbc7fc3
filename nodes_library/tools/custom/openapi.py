"""The definition that makes a tool of each operation in an OpenAPI document."""

import asyncio
from functools import partial
from typing import Any, Literal, Self
from urllib.parse import quote, urlencode

from pydantic import Field

from nodes_library.errors import FlowloomError, StepError
from nodes_library.escaping import in_url
from nodes_library.services import Services
from nodes_library.step import Step
from nodes_library.tools.custom.definition import Definition, members
from nodes_library.tools.custom.mcp_sessions import McpSessions
from nodes_library.tools.custom.openapi_document import DOCUMENT_BYTES, FORM, Operation, Place, read_document
from nodes_library.tools.tool import Tool
from nodes_library.values import as_text


class OpenApiTools(Definition):
    kind: Literal["openapi"] = "openapi"
    document: str | bytes = Field("", exclude=True, repr=False)
    """Pasted or uploaded. Only its operations are saved."""
    document_url: str = ""
    base_url: str = ""
    """Replaces the server that the document names."""
    connection: str | None = None
    operations: list[Operation] = Field(default_factory=list)
    skipped: list[str] = Field(default_factory=list)

    async def discovered(self, services: Services, sessions: McpSessions) -> Self:
        source, found = self.document, self
        if self.document_url and not source:
            source = await self._fetch(services)
        if source:
            reading = await asyncio.to_thread(read_document, source, self.document_url)
            found = self.model_copy(update={"operations": reading.operations, "skipped": reading.skipped})
        if not found.operations:
            raise FlowloomError("Give the document's address, or upload or paste the document.")
        if not all((self.base_url or one.server).startswith(("http://", "https://")) for one in found.operations):
            raise FlowloomError("Enter the API's address, starting with https://. The document does not give it.")
        return found

    async def _fetch(self, services: Services) -> bytes | str:
        from nodes_library.network import parse_url
        from nodes_library.secret_use import covers

        secret = await services.secret(self.connection) if self.connection else None
        if secret and not covers(secret, parse_url(self.document_url)):
            secret = None
        reply = await services.network.request("GET", self.document_url, secret=secret, most_bytes=DOCUMENT_BYTES)
        if reply.media_type == "text/html":
            raise FlowloomError("That address is a web page. Give that of the document itself, such as openapi.json.")
        return reply.text

    def tools(self, sessions: McpSessions) -> list[Tool]:
        return members(self.name, self.operations, lambda operation: partial(self._call, operation))

    async def _call(self, operation: Operation, step: Step, arguments: dict[str, Any]) -> Any:
        path, query, headers, cookies = operation.path, [], {}, []
        body: Any = None
        if any(place.where == "field" for place in operation.places.values()):
            body = {}
        for name, value in arguments.items():
            place = operation.places[name]
            if place.where == "path":
                if not (text := _joined(value, place)):
                    raise StepError(f"The argument '{name}' is part of the address, so it cannot be empty.", final=True)
                path = path.replace(f"{{{place.name}}}", in_url(text, "https://host/"))
            elif place.where == "query":
                query += _pairs(value, place)
            elif place.where == "header":
                headers[place.name] = _joined(value, place)
            elif place.where == "cookie":
                cookies.append(f"{place.name}={quote(_joined(value, place))}")
            else:
                body = value if place.where == "body" else {**(body or {}), place.name: value}
        if cookies:
            headers["Cookie"] = "; ".join(cookies)
        if body is not None:
            headers["Content-Type"] = operation.media_type or ""
        secret, key = await step.services.secret(self.connection) if self.connection else None, operation.key
        if secret and key and key.where == "header" and secret.header == "Authorization":
            secret = secret.model_copy(update={"header": key.name})
        reply = await step.services.network.request(
            operation.method,
            (self.base_url or operation.server).rstrip("/") + path + (f"?{urlencode(query)}" if query else ""),
            headers=headers,
            body=None if body is None else _encoded(body, operation),
            secret=secret,
            secret_query=key.name if key and key.where == "query" else None,
        )
        step.detail.update(request=f"{operation.method} {reply.url}", status=reply.status)
        return await reply.output(step) if reply.content else {"status": reply.status}


def _joined(value: Any, place: Place) -> str:
    if isinstance(value, dict):
        value = [part for pair in value.items() for part in pair]
    return (place.separator or ",").join(map(as_text, value)) if isinstance(value, list) else as_text(value)


def _pairs(value: Any, place: Place) -> list[tuple[str, str]]:
    if isinstance(value, dict) and (place.deep or not place.separator):
        return [(f"{place.name}[{key}]" if place.deep else key, as_text(item)) for key, item in value.items()]
    if isinstance(value, list) and not place.separator:
        return [(place.name, as_text(item)) for item in value]
    return [(place.name, _joined(value, place))]


def _encoded(body: Any, operation: Operation) -> str:
    kind = operation.media_type or ""
    if FORM in kind and isinstance(body, dict):
        known = {place.name: place for place in operation.places.values() if place.where == "field"}
        places = {name: known.get(name) or Place(where="field", name=name) for name in body}
        return urlencode([pair for name, value in body.items() for pair in _pairs(value, places[name])])
    return as_text([body])[1:-1] if "json" in kind else as_text(body)
