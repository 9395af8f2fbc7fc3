"""Connections: those saved on the page, the one from the environment, and the built-in model."""

import asyncio
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from pydantic import SecretStr

from flowloom.builtin_model import BuiltinModel
from flowloom.config import Config
from flowloom.vault import Vault
from nodes_library.connection import Connection
from nodes_library.errors import FlowloomError, NoSuchSecret, StepError
from nodes_library.models.presets import PRESETS
from nodes_library.values import nearest
from storage.named import NamedStore

ENVIRONMENT = "environment"
BUILTIN = "built-in"

_FRESH_SECONDS = 1.0
"""How long a run may go by what was read, when another process changes a connection."""


class Connections:
    def __init__(
        self, store: NamedStore, preferences: NamedStore, vault: Vault, builtin: BuiltinModel, config: Config
    ) -> None:
        self.store, self.preferences, self.vault, self.builtin = store, preferences, vault, builtin
        self.environment = _from_environment(config)
        self._given = (config.openai_api_key, config.api_key, config.password)
        self._ready: dict[tuple[str, str | None], tuple[float, Connection]] = {}

    def saved(self, kind: str | None = None) -> list[Connection]:
        """The connections saved on the page, without their keys."""
        found = [_keyless(record) for record in self.store.all().values()]
        return [connection for connection in found if kind in (None, connection.kind)]

    def known_keys(self) -> Iterator[str]:
        """Every key and password that the application holds, to know them wherever else they turn up."""
        for record in self.store.all().values():
            if record["key"] and (key := self.vault.open(record["key"], record["base_url"])):
                yield key
        yield from (secret.get_secret_value() for secret in self._given if secret)

    def model_names(self) -> list[str]:
        """The names that a model step can use, the default first."""
        chosen = self.preferences.all()
        names = [ENVIRONMENT] * bool(self.environment) + [each.name for each in self.saved("model")]
        names += [BUILTIN] * ("builtin_model" in chosen)
        return sorted(names, key=lambda name: name != chosen.get("default_connection"))

    def make_default(self, name: str) -> None:
        self.preferences.put("default_connection", name)
        self._ready.clear()

    def use_builtin(self, source: str | None = None) -> None:
        """Offer the built-in model as a connection. `source` names another GGUF file than the usual one."""
        self.preferences.put("builtin_model", source)
        self._ready.clear()

    def builtin_source(self) -> str | None:
        source: str | None = self.preferences.all().get("builtin_model")
        return source

    def completed(self, connection: Connection) -> Connection:
        """A connection as typed, checked, and with its saved key if none was typed and the address is the same."""
        name, base_url = connection.name.strip(), connection.base_url.strip()
        key = connection.key.get_secret_value().strip()
        if not name or name in (ENVIRONMENT, BUILTIN):
            raise FlowloomError(f"Give the connection a name other than '{ENVIRONMENT}' or '{BUILTIN}'.")
        _check_address(base_url)
        if not (key.isascii() and key.isprintable()):
            raise FlowloomError("The key has characters that no key has. Copy it again.")
        if not key and (earlier := self.store.all().get(name)) and earlier["key"]:
            key = self.vault.open(earlier["key"], base_url) or ""
            if not key:
                raise FlowloomError("A saved key is only ever sent to its own address. Type the key again.")
        return connection.model_copy(update={"name": name, "base_url": base_url, "key": SecretStr(key)})

    def save(self, connection: Connection) -> None:
        connection = self.completed(connection)
        key = connection.key.get_secret_value()
        sealed = self.vault.seal(key, connection.base_url) if key else ""
        self.store.put(connection.name, {**connection.model_dump(exclude={"key"}), "key": sealed})
        self._ready.clear()

    def delete(self, name: str) -> None:
        if name == BUILTIN:
            self.preferences.delete("builtin_model")
            self.builtin.stop()
        self.store.delete(name)
        self._ready.clear()

    async def ready(self, kind: str, name: str | None) -> Connection:
        """A connection with its key, for a run. The built-in model is started if it is the one."""
        read, connection = self._ready.get((kind, name), (0.0, None))
        if connection is None or time.monotonic() - read > _FRESH_SECONDS:
            connection = await asyncio.to_thread(self._model if kind == "model" else self._secret, name)
            self._ready[kind, name] = (time.monotonic(), connection)
        return connection

    def _model(self, name: str | None) -> Connection:
        names = self.model_names()
        if not name and not names:
            ways = "connect a provider or use the built-in model, on the Connections page or with `flowloom model use`"
            raise StepError(f"It needs a chat model. Please {ways}.", final=True, cure="connect_model")
        name = name or names[0]
        if name not in names:
            cure = nearest(name, names) or " Add it on the Connections page, or choose another."
            raise StepError(f"There is no connection '{name}'.{cure}", final=True)
        if name == BUILTIN:
            return self.builtin.start(self.builtin_source())
        return self.environment if name == ENVIRONMENT and self.environment else self._with_key(name)

    def _secret(self, name: str | None) -> Connection:
        names = [each.name for each in self.saved("secret")]
        if name not in names:
            cure = nearest(name or "", names) or " Add it on the Connections page."
            raise NoSuchSecret(f"There is no secret '{name}'.{cure}", final=True)
        return self._with_key(str(name))

    def _with_key(self, name: str) -> Connection:
        record = self.store.all()[name]
        key = self.vault.open(record["key"], record["base_url"]) if record["key"] else ""
        if key is None:
            raise StepError(
                f"The key of '{name}' cannot be read here. Type it again on the Connections page, "
                "or set FLOWLOOM_SECRET_KEY to the master key that it was saved with.",
                final=True,
            )
        return Connection.model_validate({**record, "key": key})


def _keyless(record: dict[str, Any]) -> Connection:
    return Connection.model_validate({**record, "key": ""})


def _check_address(base_url: str) -> None:
    try:
        parts = urlsplit(base_url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise FlowloomError("The address must start with https:// or http://, as in https://example.com/v1.")
    if parts.username or parts.query:
        raise FlowloomError("Leave passwords and anything after ? out of the address. A secret goes in the key field.")


def _from_environment(config: Config) -> Connection | None:
    if not (config.openai_base_url or config.openai_api_key or config.provider):
        return None
    provider = config.provider and config.provider.strip().lower()
    if provider and provider not in PRESETS:
        raise FlowloomError(f"FLOWLOOM_PROVIDER must be one of {', '.join(PRESETS)}, not '{provider}'.")
    base_url = config.openai_base_url or PRESETS[provider or "openai"].base_url
    key = config.openai_api_key or SecretStr("")
    return Connection(name=ENVIRONMENT, base_url=base_url, key=key, preset=provider, model=config.openai_model or "")
