"""What a tool is."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nodes_library.step import Step


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON Schema of type object."""
    call: Callable[["Step", dict[str, Any]], Awaitable[Any]]
    """Checks the arguments, then returns any JSON value or raises `StepError`."""
    group: str = "Other"
    flow: str | None = None
    """The saved flow that this tool runs, if it is one."""


def check_name(name: str) -> str:
    """The name itself, if every model provider accepts it."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", name):
        raise ValueError(
            f"'{name}' cannot name a tool. Use up to 64 English letters, digits, _ and -, starting with a letter."
        )
    return name
