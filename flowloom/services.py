"""The services that the application gives to running flows."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from builder.clients import Clients
from flowloom.config import Config
from flowloom.connections import Connections
from flowloom.toolbox import Toolbox
from nodes_library.connection import Connection
from nodes_library.services import Library, Services, Shop
from nodes_library.tools.tool import Tool

if TYPE_CHECKING:
    from flowloom.documents import Files


class _OtherShop:
    def __init__(self, services: "AppServices", shop: Shop) -> None:
        self._services, self.shop = services, shop

    def __getattr__(self, name: str) -> Any:
        return getattr(self._services, name)


class AppServices(Clients):
    def __init__(
        self, config: Config, connections: Connections, toolbox: Toolbox, shop: Shop, part: Callable[[Any], Any]
    ) -> None:
        super().__init__(config.private_hosts)
        self.config, self.connections, self.toolbox, self.shop = config, connections, toolbox, shop
        self._part = part

    @property
    def tools(self) -> Mapping[str, Tool]:
        return self.toolbox.tools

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
