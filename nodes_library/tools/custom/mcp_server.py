"""The definition that makes a tool of each one that an MCP server offers."""

import asyncio
import json
import re
from base64 import b64decode
from contextlib import suppress
from functools import partial
from mimetypes import guess_extension
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, model_validator

from nodes_library.errors import FlowloomError, StepError
from nodes_library.services import Services
from nodes_library.step import Step
from nodes_library.tools.custom.definition import Definition, Found, members
from nodes_library.tools.custom.mcp_sessions import McpSessions, Target
from nodes_library.tools.schemas import plain
from nodes_library.tools.tool import Tool
from nodes_library.values import as_text, shorten

if TYPE_CHECKING:
    from mcp import Client
    from mcp.types import CallToolResult

MOST_TOOLS = 1_000
SECRET_NAME = re.compile(r"(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)


class McpServer(Definition):
    kind: Literal["mcp"] = "mcp"
    command: list[str] = Field(default_factory=list)
    """The program and its arguments. No shell reads them."""
    environment: dict[str, str] = Field(default_factory=dict)
    secret_environment: dict[str, str] = Field(default_factory=dict)
    """Variables, each with the name of the stored secret that is its value."""
    url: str = ""
    connection: str | None = None
    offered: list[Found] = Field(default_factory=list)

    @model_validator(mode="after")
    def _reachable(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("Give either the command that starts the server, or its address.")
        for name in self.environment:
            if SECRET_NAME.search(name):
                raise ValueError(f"{name} looks like a key. Store it as a secret, and choose that secret for it.")
        return self

    async def discovered(self, services: Services, sessions: McpSessions) -> Self:
        from nodes_library.secret_use import mask

        target = await self._target(services)
        await sessions.close(self.name)
        listed = mask(await sessions.use(target, _list_tools), target.secrets)
        if not listed:
            raise FlowloomError(f"The MCP server '{self.name}' offers no tools.")
        offered = [
            Found(
                name=name,
                description=tool["description"],
                parameters=_parameters(tool["schema"]),
                read_only=tool["read_only"],
            )
            for name, tool in listed.items()
        ]
        return self.model_copy(update={"offered": offered})

    def tools(self, sessions: McpSessions) -> list[Tool]:
        return members(self.name, self.offered, lambda found: partial(self._call, sessions, found.name))

    async def _target(self, services: Services) -> Target:
        from nodes_library.network import parse_url

        if self.url:
            secrets = (await services.secret(self.connection),) if self.connection else ()
            return Target(self.name, (), {}, str(parse_url(self.url)), secrets, services.network)
        stored = {variable: await services.secret(name) for variable, name in self.secret_environment.items()}
        values = {variable: secret.key.get_secret_value() for variable, secret in stored.items()}
        return Target(self.name, tuple(self.command), self.environment | values, "", tuple(stored.values()), None)

    async def _call(self, sessions: McpSessions, name: str, step: Step, arguments: dict[str, Any]) -> Any:
        from nodes_library.secret_use import mask

        target = await self._target(step.services)
        result = await sessions.use(target, lambda client: client.call_tool(name, arguments))
        value = mask(_value(result), target.secrets)
        if result.is_error:
            raise StepError(shorten(as_text(value), 1000) or f"The MCP server '{self.name}' reported an error.")
        if files := await asyncio.to_thread(_files, step, self.name, result):
            return {"result": value, "files": files} if value else files
        return value


async def _list_tools(client: "Client") -> dict[str, Any]:
    found: dict[str, Any] = {}
    cursor = None
    while len(found) <= MOST_TOOLS:
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            about = shorten(tool.description or tool.title or tool.name, 1000)
            read_only = bool(tool.annotations and tool.annotations.read_only_hint)
            found[tool.name] = {"description": about, "schema": tool.input_schema, "read_only": read_only}
        if not (cursor := page.next_cursor):
            return found
    raise ValueError(f"it offers more than the limit of {MOST_TOOLS:,} tools")


def _parameters(schema: dict[str, Any]) -> dict[str, Any]:
    try:
        reduced = plain({**schema, "type": "object"})
    except (ValueError, TypeError, AttributeError):
        return {"type": "object", "properties": {}, "additionalProperties": True}
    return reduced | ({"additionalProperties": True} if schema.get("additionalProperties") else {})


def _files(step: Step, name: str, result: "CallToolResult") -> list[dict[str, Any]]:
    """The pictures and sounds of a result."""
    return [
        step.services.files.make(b64decode(each.data), name + (guess_extension(each.mime_type) or ""), each.mime_type)
        for each in result.content
        if each.type == "image" or each.type == "audio"
    ]


def _value(result: "CallToolResult") -> Any:
    if (structured := result.structured_content) is not None and not result.is_error:
        # The SDK's servers wrap a result that is not an object in one.
        return structured["result"] if isinstance(structured, dict) and set(structured) == {"result"} else structured
    parts = []
    for block in result.content:
        if block.type in ("image", "audio"):
            continue
        inner = getattr(block, "resource", block)
        parts.append(str(getattr(inner, "text", getattr(inner, "uri", f"[{block.type} left out]"))))
    text = "\n".join(parts)
    if text.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(text, parse_constant=lambda _: None)
    return text
