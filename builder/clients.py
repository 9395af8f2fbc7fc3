"""The clients that all runs share. Each is made, and its libraries imported, when a flow first needs it."""

from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    from nodes_library.meaning import Meaning
    from nodes_library.models.client import Models
    from nodes_library.network import Network
    from nodes_library.sandbox import Sandbox

SHARED = {
    "models": ("nodes_library.models.client", "Models"),
    "meaning": ("nodes_library.meaning.service", "Meaning"),
    "network": ("nodes_library.network", "Network"),
    "sandbox": ("nodes_library.sandbox", "Sandbox"),
}
"""Each one's module and class."""


class Clients:
    """The part of `Services` that is the same in the application and in an export."""

    kinds = SHARED

    def __init__(self, private_hosts: str) -> None:
        self._private_hosts = private_hosts

    @cached_property
    def models(self) -> "Models":
        return cast("Models", self._make("models"))

    @cached_property
    def meaning(self) -> "Meaning":
        return cast("Meaning", self._make("meaning"))

    @cached_property
    def network(self) -> "Network":
        return cast("Network", self._make("network", self._private_hosts))

    @cached_property
    def sandbox(self) -> "Sandbox":
        return cast("Sandbox", self._make("sandbox"))

    def _make(self, name: str, *arguments: Any) -> Any:
        module, kind = self.kinds[name]
        return getattr(import_module(module), kind)(*arguments)

    async def aclose(self) -> None:
        for client in map(vars(self).get, self.kinds):
            if close := getattr(client, "aclose", None):
                await close()
