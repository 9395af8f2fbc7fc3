"""The MCP endpoint, on which each published flow is a tool."""

import asyncio
import re
from collections import Counter
from importlib.metadata import version
from typing import Any
from unicodedata import normalize

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.exceptions import MCPError
from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError
from starlette.types import ASGIApp, Receive, Scope, Send

from builder.header import Header, Input
from builder.problems import explain
from flowloom.api.gate import Caller, Gate, caller_of
from flowloom.sharing.conversations import said_by
from flowloom.sharing.links import Link, Links
from flowloom.sharing.public import public_program
from flowloom.studio import USER_ERRORS, Studio
from nodes_library.values import nearest, shorten

_JSON_TYPES = {"text": "string", "choice": "string", "number": "number", "yes_no": "boolean"}


class _Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    input: str
    thread: str | None = None
    inputs: dict[str, JsonValue] = {}


def create_app(studio: Studio) -> ASGIApp:
    server = Server("Flowloom", version=version("flowloom"), on_list_tools=_list_tools, on_call_tool=_call_tool)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        # No session is kept, so each request can have a manager of its own. The guard has checked Host and Origin.
        manager = StreamableHTTPSessionManager(server, stateless=True)
        async with manager.run():
            await manager.handle_request(scope, receive, send)

    return Gate(app, studio)


def _published(caller: Caller) -> dict[str, tuple[Link, Header]]:
    """By tool name, the last published version of each flow that the key reaches."""
    studio = caller.studio
    latest = {link.flow: link for link in reversed(studio.part(Links).of(caller.access.flow))}
    found = [(link, public_program(studio, link.snapshot).plan.header) for _, link in sorted(latest.items())]
    names = [_slug(header.name) for _, header in found]
    counts = Counter(names)
    return {
        name if name and counts[name] == 1 else f"{name or 'flow'}_{link.flow}": (link, header)
        for name, (link, header) in zip(names, found, strict=True)
    }


def _slug(name: str) -> str:
    letters = normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return "_".join(re.findall("[a-z0-9]+", letters))[:48]


def _tool(name: str, header: Header) -> types.Tool:
    properties: dict[str, Any] = {
        "input": {"type": "string", "description": "The message."},
        "thread": {"type": "string", "description": "To go on with an earlier chat: its `thread`. Else leave it out."},
    }
    required = [field.name for field in header.inputs if field.default is None]
    if header.inputs:
        fields = {field.name: _input_schema(field) for field in header.inputs}
        properties["inputs"] = {"type": "object", "properties": fields, "required": required}
    schema = {"type": "object", "properties": properties, "required": ["input", *(["inputs"] if required else [])]}
    return types.Tool(name=name, title=header.name, description=header.description or header.name, input_schema=schema)


def _input_schema(field: Input) -> dict[str, Any]:
    options = {"enum": field.options} if field.type == "choice" else {}
    default = {} if field.default is None else {"default": field.default}
    return {"type": _JSON_TYPES[field.type], **options, **default}


async def _caller(context: ServerRequestContext[Any, Any]) -> Caller:
    assert context.request is not None
    return await caller_of(context.request)


async def _list_tools(context: ServerRequestContext[Any, Any], _: object) -> types.ListToolsResult:
    published = await asyncio.to_thread(_published, await _caller(context))
    return types.ListToolsResult(tools=[_tool(name, header) for name, (_, header) in published.items()])


async def _call_tool(
    context: ServerRequestContext[Any, Any], call: types.CallToolRequestParams
) -> types.CallToolResult:
    caller = await _caller(context)
    published, runs = await asyncio.to_thread(_published, caller), caller.studio.runs
    if call.name not in published:
        raise MCPError(types.INVALID_PARAMS, f"There is no tool '{shorten(call.name)}'.{nearest(call.name, published)}")
    link = published[call.name][0]
    try:
        given = _Arguments.model_validate(call.arguments or {})
        caller.access.check(link.flow, given.thread)
        run_id = await runs.start(
            link.flow, given.input, snapshot=link.snapshot, thread=given.thread, inputs=given.inputs
        )
        try:
            result = await runs.wait(run_id)
        except asyncio.CancelledError:
            await asyncio.shield(runs.stop(run_id))
            raise
        texts = [await said_by(caller.studio, result)]
    except ValidationError as error:
        return _failure(" ".join(sentence for _, sentence in explain(error, _Arguments)))
    except USER_ERRORS as error:
        return _failure(str(error))
    if any(question.kind == "ask" for question in result.waiting):
        texts.append(f'To reply, call this tool again with the reply as `input` and "{result.thread}" as `thread`.')
    facts = {
        **result.model_dump(mode="json", include={"run", "status", "output", "files", "thread"}),
        "text": " ".join(texts),
    }
    return types.CallToolResult(content=[types.TextContent(text=text) for text in texts], structured_content=facts)


def _failure(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)
