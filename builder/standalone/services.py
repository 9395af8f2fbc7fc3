"""The services of a flow that runs by itself. Its sample shop and its files are kept in memory."""

from collections.abc import Sequence
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

from builder.standalone.environment import Environment
from nodes_library.connection import Connection
from nodes_library.errors import StepError
from nodes_library.plugins import installed_tools
from nodes_library.tools.custom.mcp_sessions import McpSessions
from nodes_library.tools.tool import Tool

if TYPE_CHECKING:
    from nodes_library.tools.custom.definition import Definition

CLIENTS = {
    "library": ("builder.standalone.library", "Folders"),
    "files": ("nodes_library.documents.files", "Shelf"),
    "models": ("nodes_library.models.client", "Models"),
    "meaning": ("nodes_library.meaning.service", "Meaning"),
    "network": ("nodes_library.network", "Network"),
    "sandbox": ("nodes_library.sandbox", "Sandbox"),
    "shop": ("nodes_library.tools.shop.memory", "MemoryShop"),
}
"""Each is made on first use. An export has the modules of only those that its flow uses."""


class EnvironmentServices:
    def __init__(self, environment: Environment, tools: "Sequence[Definition | Tool]") -> None:
        self.environment = environment
        self._sessions = McpSessions()
        own = [tool for each in tools for tool in ([each] if isinstance(each, Tool) else each.tools(self._sessions))]
        self.tools = {**installed_tools(), **{tool.name: tool for tool in own}}

    @cached_property
    def models(self) -> Any:
        return _client("models")

    @cached_property
    def meaning(self) -> Any:
        return _client("meaning")

    @cached_property
    def network(self) -> Any:
        return _client("network", self.environment.get("FLOWLOOM_PRIVATE_HOSTS").split(","))

    @cached_property
    def sandbox(self) -> Any:
        return _client("sandbox")

    @cached_property
    def shop(self) -> Any:
        return _client("shop")

    @cached_property
    def files(self) -> Any:
        return _client("files")

    @cached_property
    def library(self) -> Any:
        return _client("library", self.meaning, self.environment)

    async def connection(self, name: str | None) -> Connection:
        return self.environment.model(name)

    async def secret(self, name: str) -> Connection:
        return self.environment.secret(name)

    async def aclose(self) -> None:
        await self._sessions.aclose()
        for client in map(vars(self).get, CLIENTS):
            if close := getattr(client, "aclose", None):
                await close()


def _client(name: str, *arguments: Any) -> Any:
    module, kind = CLIENTS[name]
    try:
        return getattr(import_module(module), kind)(*arguments)
    except ModuleNotFoundError as error:
        cure = "Install requirements.txt, or export a flow that has such a step."
        raise StepError(f"It needs the module {error.name}, which is not here. {cure}", final=True) from None
