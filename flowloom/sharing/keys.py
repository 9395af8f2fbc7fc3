"""API keys: making and revoking them, and what each one reaches."""

import hashlib
import hmac
import secrets
import time
from dataclasses import dataclass

from flowloom.flows import NotFound
from flowloom.sharing.links import VISITOR_CHAT
from flowloom.studio import Studio
from nodes_library.errors import FlowloomError
from nodes_library.values import shorten
from storage.keys import KeyStore, StoredKey
from storage.runs import StoredRun


class Forbidden(FlowloomError):
    """The caller is known, but may not do this."""


@dataclass(frozen=True)
class Access:
    """What the holder of a key may reach. Whatever is out of reach is answered as if it were not there."""

    key: str
    flow: str | None = None
    """The one flow that it is limited to."""

    def reaches(self, flow: str, chat: str = "") -> bool:
        return self.flow is None or (flow == self.flow and not chat.startswith(VISITOR_CHAT))

    def check(self, flow: str, chat: str | None = None) -> None:
        if not self.reaches(flow):
            raise NotFound(f"This key reaches only the flow '{self.flow}'.")
        if not self.reaches(flow, chat or ""):
            raise Forbidden(f"Threads that start with '{VISITOR_CHAT}' are visitors' chats. Use another name.")

    def checked(self, run: StoredRun | None) -> StoredRun:
        if not run or not self.reaches(run.flow, run.chat):
            raise NotFound("There is no run with this id.")
        return run

    def require_all(self) -> None:
        if self.flow:
            raise Forbidden("This key can only run its one flow. Use a key for all flows.")


class Keys:
    def __init__(self, studio: Studio) -> None:
        self.studio = studio
        self.store = KeyStore(studio.database)
        self._configured = _digest(key.get_secret_value()) if (key := studio.config.api_key) else ""

    def create(self, name: str, flow: str | None = None) -> str:
        """A new key, for one saved flow or for all. It cannot be shown again."""
        key = f"flk_{secrets.token_hex(24)}"
        flow_id = self.studio.flows.get(flow).id if flow else None
        label = shorten(name, 80) or "Unnamed key"
        self.store.add(StoredKey(secrets.token_hex(4), _digest(key), label, key[-4:], flow_id, time.time()))
        return key

    def all(self) -> list[StoredKey]:
        return self.store.all()

    def revoke(self, key_id: str) -> None:
        if not self.store.delete(key_id):
            raise NotFound(f"There is no key with the id '{shorten(key_id)}'.")

    async def access(self, key: str) -> Access | None:
        digest = _digest(key)
        if hmac.compare_digest(digest, self._configured):
            return Access("configured")
        stored = await self.studio.database.call(self.store.use, digest)
        return Access(stored.id, stored.flow) if stored else None


def _digest(key: str) -> str:
    """A made key is 192 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(key.encode()).hexdigest()
