"""What nodes need from the world around them. The application passes these in at run time."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from nodes_library.connection import Connection

if TYPE_CHECKING:
    from nodes_library.documents.files import Shelf
    from nodes_library.meaning import Meaning
    from nodes_library.models.client import Models
    from nodes_library.network import Network
    from nodes_library.sandbox import Sandbox
    from nodes_library.step import Step
    from nodes_library.tools.tool import Tool


class Records(Protocol):
    """The sample shop's JSON records inside one transaction, in the order in which they were first put."""

    def get(self, kind: str, key: str) -> dict[str, Any] | None: ...
    def all(self, kind: str) -> list[dict[str, Any]]: ...
    def put(self, kind: str, key: str, record: dict[str, Any]) -> None: ...
    def clear(self) -> None: ...


class Shop(Protocol):
    def transaction(self) -> AbstractContextManager[Records]:
        """Blocks, and excludes other transactions. An exception undoes its changes."""


class Library(Protocol):
    """The document collections."""

    async def search(self, step: "Step", collection: str, query: str, most: int) -> list[dict[str, Any]]:
        """The passages that fit best, each with its `source`, `file`, `page` and `text`."""


class Services(Protocol):
    """Shared by all runs. The clients are made on first use, and all live on one event loop."""

    @property
    def tools(self) -> "Mapping[str, Tool]": ...
    @property
    def models(self) -> "Models": ...
    @property
    def meaning(self) -> "Meaning": ...
    @property
    def network(self) -> "Network": ...
    @property
    def sandbox(self) -> "Sandbox": ...
    @property
    def shop(self) -> Shop: ...
    @property
    def files(self) -> "Shelf": ...
    @property
    def library(self) -> Library: ...

    async def connection(self, name: str | None) -> Connection:
        """The model connection of that name, or the default one. Raises `StepError` if there is none."""

    async def secret(self, name: str) -> Connection:
        """The stored secret of that name. Raises `StepError` if there is none."""


@dataclass(frozen=True)
class Turn:
    """An earlier message of this chat, with the flow's answer."""

    message: str
    answer: str
    calls: list[dict[str, Any]] = field(default_factory=list)
    """What the asking step left under `calls` in its `detail` that time: an agent's tool calls and their results."""
    files: list[dict[str, Any]] = field(default_factory=list)
    """What it left under `files`: the attachments that it was shown."""


class Chat(Protocol):
    """The conversation that a run belongs to."""

    @property
    def values(self) -> Mapping[str, Any]: ...

    async def keep(self, name: str, value: Any) -> None: ...

    async def turns(self, step: str, most: int) -> list[Turn]:
        """The last `most` answered turns before this run, oldest first."""
