"""What a tool is."""

import re
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from nodes_library.documents import naming
from nodes_library.values import shorten

if TYPE_CHECKING:
    from nodes_library.node import Catalog
    from nodes_library.step import Step

READING_METHODS = ("GET", "HEAD", "OPTIONS")
"""The HTTP methods that change nothing."""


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
    safe_to_repeat: bool = False
    """True when a call changes nothing. Any other call that is cut off is repeated only if a person says so."""
    collection: str | None = None
    """The documents that this tool searches, if it does."""

    def problems(self, catalog: "Catalog") -> Iterator[str]:
        for problem in naming.problems(self.collection, catalog.collections()) if self.collection else ():
            yield f"The tool '{self.name}' cannot search. {problem}"

    async def use(self, step: "Step", arguments: dict[str, Any]) -> Any:
        """Call it as part of a run."""
        if self.safe_to_repeat:
            return await self.call(step, arguments)
        return await step.act(f"using {self.name} with {shorten(arguments, 200)}", lambda: self.call(step, arguments))


def check_name(name: str) -> str:
    """The name itself, if every model provider accepts it."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", name):
        raise ValueError(
            f"'{name}' cannot name a tool. Use up to 64 English letters, digits, _ and -, starting with a letter."
        )
    return name
