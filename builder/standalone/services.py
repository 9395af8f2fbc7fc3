"""The services of a flow that runs by itself. Its sample shop and its files are kept in memory."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from builder.clients import SHARED, Clients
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
    **SHARED,
    "shop": ("nodes_library.tools.shop.memory", "MemoryShop"),
}
"""Each is made on first use. An export has the modules of only those that its flow uses."""


class EnvironmentServices(Clients):
    kinds = CLIENTS

    def __init__(self, environment: Environment, tools: "Sequence[Definition | Tool]") -> None:
        super().__init__(environment.get("FLOWLOOM_PRIVATE_HOSTS"))
        self.environment = environment
        self._sessions = McpSessions()
        own = [tool for each in tools for tool in ([each] if isinstance(each, Tool) else each.tools(self._sessions))]
        self.tools = {**installed_tools(), **{tool.name: tool for tool in own}}

    @cached_property
    def shop(self) -> Any:
        return self._make("shop")

    @cached_property
    def files(self) -> Any:
        return self._make("files")

    @cached_property
    def library(self) -> Any:
        return self._make("library", self.meaning, self.environment)

    async def connection(self, name: str | None) -> Connection:
        return self.environment.model(name)

    async def secret(self, name: str) -> Connection:
        return self.environment.secret(name)

    async def aclose(self) -> None:
        await self._sessions.aclose()
        await super().aclose()

    def _make(self, name: str, *arguments: Any) -> Any:
        try:
            return super()._make(name, *arguments)
        except ModuleNotFoundError as error:
            cure = "Install requirements.txt, or export a flow that has such a step."
            raise StepError(f"It needs the module {error.name}, which is not here. {cure}", final=True) from None
