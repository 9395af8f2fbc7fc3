"""The application, put together. The page, the API and the command line all work through it."""

import asyncio
import threading
from collections.abc import Callable
from typing import TypeVar, cast

from flowloom.builtin_model import BuiltinModel
from flowloom.config import Config
from flowloom.connections import Connections
from flowloom.flows import Flows
from flowloom.history import History
from flowloom.runner.owners import Owners
from flowloom.runner.programs import Programs
from flowloom.runner.runs import Runs
from flowloom.services import AppServices
from flowloom.toolbox import Toolbox
from flowloom.vault import Vault
from nodes_library.errors import FlowloomError
from storage.chats import ChatStore
from storage.database import Database, StorageError
from storage.flows import FlowStore
from storage.named import NamedStore
from storage.runs import RunStore
from storage.shop import ShopStore

Part = TypeVar("Part")

USER_ERRORS = (FlowloomError, StorageError)
"""What every interface shows as a plain message."""


class Studio:
    def __init__(self, config: Config) -> None:
        self.config = config
        self._parts: dict[object, object] = {}
        self._making = threading.RLock()
        self.home = home = config.home.expanduser().absolute()
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            (home / "processes").mkdir(exist_ok=True)
        except OSError as error:
            cure = "Set FLOWLOOM_HOME to a folder that you can write to."
            raise FlowloomError(f"The data folder {home} cannot be used: {error.strerror}. {cure}") from None
        url = config.database_url.get_secret_value() if config.database_url else f"sqlite:///{home / 'flowloom.db'}"
        self.database = database = Database(url)
        self.preferences = NamedStore(database, "preference")
        self.vault = Vault(home / "secret.key")
        self.builtin_model = BuiltinModel(home / "models")
        self.connections = Connections(
            NamedStore(database, "connection"), self.preferences, self.vault, self.builtin_model, config
        )
        self.toolbox = Toolbox(NamedStore(database, "tool"))
        self.flows = Flows(FlowStore(database), self.toolbox)
        self.services = AppServices(config, self.connections, self.toolbox, ShopStore(database))
        run_store = RunStore(database)
        self.programs = Programs(self.flows, run_store)
        self.history = History(run_store, ChatStore(database), self.programs)
        self.runs = Runs(self.history, self.services, Owners(home / "processes", run_store))

    def part(self, kind: "Callable[[Studio], Part]") -> Part:
        """The one instance of a class of use cases that builds on the ones above, made on first use."""
        with self._making:
            if kind not in self._parts:
                self._parts[kind] = kind(self)
            return cast(Part, self._parts[kind])

    async def aclose(self) -> None:
        for part in reversed(list(self._parts.values())):
            if close := getattr(part, "aclose", None):
                await close()
        await self.runs.aclose()
        await self.toolbox.aclose()
        await self.services.aclose()
        await asyncio.to_thread(self.builtin_model.stop)
        self.database.close()
