"""Connections and secrets from environment variables, or from a `.env` file."""

import re
from hashlib import sha256
from pathlib import Path

from pydantic import SecretStr

from nodes_library.connection import Connection
from nodes_library.errors import NoSuchSecret, StepError
from nodes_library.models.presets import PRESETS
from nodes_library.variables import Variables

DEFAULT = "environment"
"""The name of the connection that the OPENAI_ variables make."""


def prefix(kind: str, name: str) -> str:
    """How the variables of a connection, secret, collection or MCP server begin."""
    word = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_").upper()
    mark = "" if word and name.isascii() else sha256(name.encode()).hexdigest()[:6].upper()
    return "_".join(filter(None, ("FLOWLOOM", kind.upper(), word, mark)))


def model_variables(name: str | None) -> dict[str, str]:
    if name in (None, DEFAULT):
        return {
            "url": "OPENAI_BASE_URL",
            "key": "OPENAI_API_KEY",
            "model": "OPENAI_MODEL",
            "provider": "FLOWLOOM_PROVIDER",
        }
    return {part: f"{prefix('connection', str(name))}_{part.upper()}" for part in ("url", "key", "model", "provider")}


def secret_variables(name: str) -> dict[str, str]:
    return {part: f"{prefix('secret', name)}_{part.upper()}" for part in ("url", "key", "header")}


def command_variable(server: str) -> str:
    return f"{prefix('mcp', server)}_COMMAND"


def folder_variable(collection: str) -> str:
    return f"{prefix('collection', collection)}_FOLDER"


class Environment:
    def __init__(self, file: Path | None) -> None:
        self.folder = file.absolute().parent if file else Path()
        """Where relative paths start."""
        self._variables = Variables(file)

    def get(self, variable: str) -> str:
        return self._variables.get(variable).strip()

    def model(self, name: str | None) -> Connection:
        names = model_variables(name)
        provider, url, key = self.get(names["provider"]).lower(), self.get(names["url"]), self._key(names)
        if provider and provider not in PRESETS:
            raise StepError(f"{names['provider']} must be one of {', '.join(PRESETS)}, not '{provider}'.", final=True)
        if not url and (provider or (key and name in (None, DEFAULT))):
            url = PRESETS[provider or "openai"].base_url
        if not url:
            cure = f"Set {names['url']}, {names['key']} and {names['model']}, in .env or in the environment."
            raise StepError(f"It needs a chat model. {cure}", final=True)
        model = self.get(names["model"])
        return Connection(name=name or DEFAULT, base_url=url, key=key, preset=provider or None, model=model)

    def secret(self, name: str) -> Connection:
        names = secret_variables(name)
        url, key = self.get(names["url"]), self._key(names)
        if not (url and key):
            cure = f"Set {names['url']} and {names['key']}, both in .env or both in the environment."
            # A key that was set in the wrong place is a mistake to report, even for a secret that is optional.
            kind = StepError if self.get(names["key"]) else NoSuchSecret
            raise kind(f"It needs the secret '{name}'. {cure}", final=True)
        header = self.get(names["header"]) or "Authorization"
        return Connection(name=name, kind="secret", base_url=url, key=key, header=header)

    def _key(self, names: dict[str, str]) -> SecretStr:
        return SecretStr(self._variables.key(names["key"], beside=names["url"]))
