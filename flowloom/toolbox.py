"""All the tools that flows can name: the installed ones, and those that the user has added."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

from nodes_library.errors import FlowloomError, StepError
from nodes_library.plugins import installed_tools
from nodes_library.services import Services
from nodes_library.step import Step
from nodes_library.tools.custom.definition import Definition
from nodes_library.tools.custom.kinds import read_definition
from nodes_library.tools.custom.mcp_sessions import McpSessions
from nodes_library.tools.tool import Tool


class Store(Protocol):
    def all(self) -> Mapping[str, Any]: ...
    def put(self, name: str, value: Any, /) -> None: ...
    def delete(self, name: str, /) -> None: ...


@dataclass(frozen=True)
class Added:
    """One thing that the user added, with the tools that it makes."""

    name: str
    data: dict[str, Any]
    """Its definition, as saved."""
    tools: list[Tool]
    problem: str = ""


class Toolbox:
    """The async methods belong on the event loop that runs flows, where the MCP sessions live."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._sessions = McpSessions()
        self._changing = asyncio.Lock()
        self._saved: Mapping[str, Any] | None = None
        self._loaded: tuple[list[Added], dict[str, Tool]] = ([], {})

    @property
    def tools(self) -> Mapping[str, Tool]:
        if self._saved is None:
            self.reload()
        return self._loaded[1]

    def added(self) -> list[Added]:
        self.reload()
        return self._loaded[0]

    def reload(self) -> None:
        """Pick up what another process has saved."""
        saved = dict(self._store.all())
        if saved == self._saved:
            return
        added, tools = [], dict(installed_tools())
        for name, data in sorted(saved.items()):
            try:
                own, problem = read_definition(data).tools(self._sessions), ""
            except FlowloomError as error:
                own, problem = [], str(error)
            for tool in own:
                if tool.name in tools:
                    # A package installed later took the name. A flow cannot say which of the two it means.
                    problem = f"Two tools are named '{tool.name}'. Rename '{name}' on the Tools page."
                    tool = replace(tool, call=partial(_refuse, problem))
                tools[tool.name] = tool
            added.append(Added(name, data, own, problem))
        self._loaded, self._saved = (added, tools), saved

    async def save(self, data: Mapping[str, Any], services: Services, replacing: str | None = None) -> Added:
        """Add a definition, or put it in the place of `replacing`. Nothing changes if this raises `FlowloomError`."""
        definition = read_definition(data)
        name = definition.name
        if name != replacing and name in await asyncio.to_thread(self._store.all):
            raise FlowloomError(f"You already have a tool named '{name}'. Choose another name.")
        try:
            definition = await definition.discovered(services, self._sessions)
            async with self._changing:
                added = await asyncio.to_thread(self._put, definition, replacing)
        except BaseException:
            await self._sessions.close(name)
            raise
        if replacing and replacing != name:
            await self._sessions.close(replacing)
        return added

    async def refresh(self, name: str, services: Services) -> Added:
        """Ask the server, or read the document, again."""
        saved = await asyncio.to_thread(self._store.all)
        if name not in saved:
            raise FlowloomError(f"'{name}' has been removed.")
        return await self.save(saved[name], services, replacing=name)

    async def remove(self, name: str) -> None:
        async with self._changing:
            await asyncio.to_thread(self._store.delete, name)
            await asyncio.to_thread(self.reload)
        await self._sessions.close(name)

    async def aclose(self) -> None:
        await self._sessions.aclose()

    def _put(self, definition: Definition, replacing: str | None) -> Added:
        others = [added for added in self.added() if added.name != replacing]
        taken = {*installed_tools(), *(tool.name for added in others for tool in added.tools)}
        clashes = [tool.name for tool in definition.tools(self._sessions) if tool.name in taken]
        for name in clashes or [added.name for added in others if added.name == definition.name]:
            raise FlowloomError(f"There is already a tool named '{name}'. Choose another name.")
        self._store.put(definition.name, definition.model_dump(mode="json", by_alias=True))
        if replacing and replacing != definition.name:
            self._store.delete(replacing)
        return next(added for added in self.added() if added.name == definition.name)


async def _refuse(problem: str, step: Step, arguments: dict[str, Any]) -> Any:
    raise StepError(problem, final=True)
