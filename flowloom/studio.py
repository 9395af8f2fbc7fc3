"""The application, put together. The page, the API and the command line all work through it."""

import asyncio
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar, cast

from flowloom.builtin_model import BuiltinModel
from flowloom.config import Config
from flowloom.connections import Connections
from flowloom.flows import Flows
from flowloom.history import History
from flowloom.housekeeping import Housekeeping
from flowloom.key_safe import KeySafe
from flowloom.runner.live import StorageHalt
from flowloom.runner.owners import Owners
from flowloom.runner.programs import Programs
from flowloom.runner.runs import Runs
from flowloom.sealed_runs import SealedRuns
from flowloom.services import AppServices
from flowloom.toolbox import Toolbox
from flowloom.vault import Vault
from nodes_library.errors import FlowloomError
from storage.chats import ChatStore
from storage.database import INSTALL_POSTGRES, Database, StorageError
from storage.flows import FlowStore
from storage.named import NamedStore
from storage.runs import Jobs
from storage.shop import ShopStore

if TYPE_CHECKING:
    from flowloom.queue.follower import Follower

Part = TypeVar("Part")

USER_ERRORS = (FlowloomError, StorageError)
"""What every interface shows as a plain message."""


class Studio:
    def __init__(self, config: Config) -> None:
        self.config = config
        self._parts: dict[object, object] = {}
        self._making = threading.RLock()
        self.home = home = config.make_home()
        self.database = database = Database(config.database, config.backups, StorageHalt)
        self.preferences = NamedStore(database, "preference")
        self.vault = Vault(home / "secret.key", config.secret_key)
        self.builtin_model = BuiltinModel(home / "models")
        self.connections = Connections(
            NamedStore(database, "connection"), self.preferences, self.vault, self.builtin_model, config
        )
        self.toolbox = Toolbox(NamedStore(database, "tool"))
        self.flows = Flows(FlowStore(database), self.toolbox, KeySafe(self.vault, self.connections.known_keys))
        self.services = AppServices(config, self.connections, self.toolbox, ShopStore(database), self.part)
        run_store = SealedRuns(database, self.vault, _jobs(database) if config.queue else None)
        self.programs = Programs(self.flows, run_store)
        self.history = History(run_store, ChatStore(database), self.programs)
        follower = _follower(self.history) if config.queue else None
        self.runs = Runs(self.history, self.services, Owners(home / "processes", run_store), follower)

    async def serve(self) -> None:
        """Take up a server's duties: interrupted runs go on, now and whenever one appears, and old ones are removed."""
        await self.part(Housekeeping).start()

    async def warm_up(self, after: float = 0) -> None:
        """Load what the first call to a model would wait a second or two for, if a model is connected."""
        await asyncio.sleep(after)
        if await self.database.call(self.connections.model_names):
            await self.services.models.load()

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


def _jobs(database: Database) -> Jobs:
    if not database.is_postgres:
        database.close()
        raise FlowloomError("FLOWLOOM_QUEUE needs PostgreSQL. Set FLOWLOOM_DATABASE_URL to postgresql://…")
    try:
        from flowloom.queue.jobs import RunJobs
    except ImportError:
        raise FlowloomError(f"The queue needs a library that is not installed. {INSTALL_POSTGRES}") from None
    return RunJobs(database)


def _follower(history: History) -> "Follower":
    from flowloom.queue.follower import Follower

    return Follower(history)
