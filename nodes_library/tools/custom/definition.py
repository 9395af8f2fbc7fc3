"""What all definitions of users' tools share."""

import re
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from hashlib import sha256
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator

from nodes_library.services import Services
from nodes_library.settings import Settings
from nodes_library.step import Step
from nodes_library.tools.arguments import checked
from nodes_library.tools.custom.mcp_sessions import McpSessions
from nodes_library.tools.tool import Tool, check_name

GROUP = "Your tools"

Work = Callable[[Step, dict[str, Any]], Awaitable[Any]]


class Definition(Settings):
    name: Annotated[str, AfterValidator(check_name)]

    def tools(self, sessions: McpSessions) -> list[Tool]:
        """Its tools, without reaching anything outside."""
        raise NotImplementedError

    async def discovered(self, services: Services, sessions: McpSessions) -> Self:
        """The definition with its list of tools brought up to date. Raises `FlowloomError`."""
        return self


class Found(Settings):
    """One tool of a document or server, as it was when that was last read."""

    name: str
    """Its name there, which may be any text."""
    description: str
    parameters: dict[str, Any]
    read_only: bool = False

    @property
    def safe_to_repeat(self) -> bool:
        return self.read_only


F = TypeVar("F", bound=Found)


def checking(name: str, schema: dict[str, Any], work: Work) -> Work:
    async def call(step: Step, arguments: dict[str, Any]) -> Any:
        return await work(step, checked(name, schema, arguments))

    return call


def members(prefix: str, found: Sequence[F], work: Callable[[F], Work]) -> list[Tool]:
    names = member_names(prefix, [one.name for one in found])
    return [
        Tool(
            name,
            one.description,
            one.parameters,
            checking(name, one.parameters, work(one)),
            prefix,
            safe_to_repeat=one.safe_to_repeat,
        )
        for name, one in zip(names, found, strict=True)
    ]


def member_names(prefix: str, originals: Sequence[str]) -> list[str]:
    """Valid and distinct tool names. None depends on the order, so a refresh never swaps two."""
    names = [f"{prefix}_{re.sub(r'[^A-Za-z0-9_-]+', '_', original).strip('_')}" for original in originals]
    uses = Counter(names)
    return [
        name
        if len(name) <= 64 and not name.endswith("_") and (uses[name] == 1 or name == f"{prefix}_{original}")
        else f"{name[:55].rstrip('_')}_{sha256(original.encode()).hexdigest()[:8]}"
        for name, original in zip(names, originals, strict=True)
    ]
