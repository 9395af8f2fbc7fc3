"""The services that the application gives to running flows."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from flowloom.config import Config, split_hosts
from flowloom.connections import Connections
from flowloom.toolbox import Toolbox
from nodes_library.connection import Connection
from nodes_library.services import Library, Services, Shop
from nodes_library.tools.tool import Tool

if TYPE_CHECKING:
    from flowloom.documents import Files
    from nodes_library.meaning import Meaning
    from nodes_library.models.client import Models
    from nodes_library.network import Network
    from nodes_library.sandbox import Sandbox


class _OtherShop:
    def __init__(self, services: "AppServices", shop: Shop) -> None:
        self._services, self.shop = services, shop

    def __getattr__(self, name: str) -> Any:
        return getattr(self._services, name)


class AppServices:
    """Each client's libraries are imported when a flow first needs it."""

    def __init__(
        self, config: Config, connections: Connections, toolbox: Toolbox, shop: Shop, part: Callable[[Any], Any]
    ) -> None:
        self.config, self.connections, self.toolbox, self.shop = config, connections, toolbox, shop
        self._part = part

    @property
    def tools(self) -> Mapping[str, Tool]:
        return self.toolbox.tools

    @cached_property
    def models(self) -> "Models":
        from nodes_library.models.client import Models

        return Models()

    @cached_property
    def meaning(self) -> "Meaning":
        from nodes_library.meaning import Meaning

        return Meaning()

    @cached_property
    def network(self) -> "Network":
        from nodes_library.network import Network

        return Network(split_hosts(self.config.private_hosts))

    @cached_property
    def sandbox(self) -> "Sandbox":
        from nodes_library.sandbox import Sandbox

        return Sandbox()

    @cached_property
    def files(self) -> "Files":
        from flowloom.documents import Files

        return cast(Files, self._part(Files))

    @cached_property
    def library(self) -> Library:
        from flowloom.documents.collections import Collections

        return cast(Library, self._part(Collections))

    def with_shop(self, shop: Shop) -> Services:
        return cast(Services, _OtherShop(self, shop))

    async def connection(self, name: str | None) -> Connection:
        return await self.connections.ready("model", name)

    async def secret(self, name: str) -> Connection:
        return await self.connections.ready("secret", name)

    async def aclose(self) -> None:
        for name in ("models", "meaning", "network", "sandbox"):
            if close := getattr(vars(self).get(name), "aclose", None):
                await close()
