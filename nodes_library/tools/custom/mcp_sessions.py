"""Keeps one open session for each MCP server, and opens another when the server has gone."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

from nodes_library.connection import Connection

if TYPE_CHECKING:
    from mcp import Client

    from nodes_library.network import Network
    from nodes_library.tools.custom.mcp_session import Session

T = TypeVar("T")


@dataclass(frozen=True)
class Target:
    """How to reach a server, with its secrets looked up. When any of it changes, the session starts again."""

    name: str
    command: tuple[str, ...]
    environment: dict[str, str] = field(repr=False)
    url: str
    secrets: tuple[Connection, ...]
    network: "Network | None"


class McpSessions:
    def __init__(self) -> None:
        self._sessions: dict[str, Session] = {}
        self._opening: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def use(self, target: Target, work: "Callable[[Client], Awaitable[T]]") -> T:
        """Do `work` on the server's session. Work that may have reached the server is never sent twice."""
        # The SDK takes most of a second to import.
        module = await asyncio.to_thread(import_module, "nodes_library.tools.custom.mcp_session")
        try:
            return await (await self._session(target)).use(work)
        except module.Forgotten:
            return await (await self._session(target)).use(work)

    async def close(self, name: str) -> None:
        if session := self._sessions.pop(name, None):
            await session.aclose()

    async def aclose(self) -> None:
        await asyncio.gather(*(self.close(name) for name in list(self._sessions)))

    async def _session(self, target: Target) -> "Session":
        from nodes_library.tools.custom.mcp_session import Session

        async with self._opening[target.name]:
            session = self._sessions.get(target.name)
            if session is None or session.target != target or not session.alive:
                await self.close(target.name)
                session = self._sessions[target.name] = Session(target)
            return session
