"""A flow file can carry the flows and tools that it needs, under `included`. This is how they are read and run."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import Any

from builder.flow_file import INCLUDED
from builder.tree import Document
from nodes_library.node import Catalog
from nodes_library.services import Services
from nodes_library.tools.custom.mcp_sessions import McpSessions
from nodes_library.tools.tool import Tool

ToolData = dict[str, Any]
"""A tool's definition, as JSON."""


def own_part(document: Document) -> Document:
    return {key: value for key, value in document.items() if key != INCLUDED}


def included_flows(document: Document) -> dict[str, Document]:
    return dict(document.get(INCLUDED, {}).get("flows", {}))


def included_tools(document: Document) -> list[ToolData]:
    return [without_command(data) for data in document.get(INCLUDED, {}).get("tools", [])]


def is_program(data: ToolData) -> bool:
    """Whether it is an MCP server that runs as a program on the computer."""
    return data.get("kind") == "mcp" and not data.get("url")


def without_command(data: ToolData) -> ToolData:
    """A file never says which program to start, or what to put in its environment."""
    return {key: value for key, value in data.items() if key not in ("command", "environment", "secret_environment")}


def tool_names(data: ToolData) -> list[str]:
    """The names by which flows know the tools of one definition."""
    if data["kind"] not in ("mcp", "openapi"):
        return [data["name"]]
    from nodes_library.tools.custom.definition import member_names

    return member_names(data["name"], [found["name"] for found in data.get("offered") or data.get("operations") or ()])


def _tools(document: Document, sessions: McpSessions) -> dict[str, Tool]:
    from nodes_library.tools.custom.kinds import read_definition

    definitions = [read_definition(data) for data in included_tools(document) if not is_program(data)]
    return {tool.name: tool for definition in definitions for tool in definition.tools(sessions)}


class _Catalog:
    def __init__(self, outer: Catalog, document: Document) -> None:
        self._outer, self._flows = outer, included_flows(document)
        self.tools = {**outer.tools, **_tools(document, McpSessions())}

    def flow(self, reference: str) -> Document | None:
        return self._flows.get(reference) or self._outer.flow(reference)

    def collections(self) -> list[str] | None:
        return self._outer.collections()


class CarriedServices:
    """Services that also have the tools that a document carries."""

    def __init__(self, document: Document, outer: Services) -> None:
        self._outer, self._sessions = outer, McpSessions()
        self.tools = {**outer.tools, **_tools(document, self._sessions)}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._outer, name)

    async def aclose(self) -> None:
        await self._sessions.aclose()


def catalog_for(document: Document, catalog: Catalog) -> Catalog:
    """What the document may name: its own parts, and then what is saved."""
    return _Catalog(catalog, document) if INCLUDED in document else catalog


@asynccontextmanager
async def services_for(document: Document, services: Services) -> AsyncIterator[Services]:
    """The services for one run of the document, with the tools that it carries."""
    if INCLUDED not in document:
        yield services
        return
    async with aclosing(CarriedServices(document, services)) as carried:
        yield carried
