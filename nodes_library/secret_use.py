"""Where a stored secret may be sent, and how it is kept out of what comes back."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from httpx2 import URL, InvalidURL

from nodes_library.connection import Connection
from nodes_library.errors import StepError
from nodes_library.spellings import MASK, spellings_of


def same_origin(one: URL, other: URL) -> bool:
    return (one.scheme, one.host, one.port) == (other.scheme, other.host, other.port)


def covers(secret: Connection, url: URL) -> bool:
    """Whether `url` is the secret's base URL or lies under it."""
    try:
        base = URL(secret.base_url.strip())
    except InvalidURL:
        return False
    climbs = ".." in unquote(url.path).replace("\\", "/").replace(";", "/").split("/")
    return same_origin(base, url) and not climbs and f"{url.path}/".startswith(base.path.rstrip("/") + "/")


def require_covered(secret: Connection, url: URL) -> None:
    if not covers(secret, url):
        raise StepError(
            f"The secret '{secret.name}' is sent only to {secret.base_url}, not to {url.copy_with(query=None)}. "
            "Change the address, or store a secret for it.",
            final=True,
        )


def header(secret: Connection) -> dict[str, str]:
    key = secret.key.get_secret_value().strip()
    if not key.isprintable() or not key.isascii():
        raise StepError(f"The secret '{secret.name}' holds a line break or an odd letter. Enter it again.", final=True)
    if parameter(secret):
        raise StepError(f"The secret '{secret.name}' goes in an address, but a header is needed here.", final=True)
    bare = secret.header.lower() == "authorization" and " " not in key
    return {secret.header: f"Bearer {key}" if bare else key} if key else {}


def parameter(secret: Connection) -> str | None:
    """The parameter of the address that carries the secret, if no header does."""
    return secret.header[1:] if secret.header.startswith("?") else None


def mask(value: Any, secrets: Iterable[Connection]) -> Any:
    """A JSON value with each secret hidden."""
    spellings = spellings_of(secret.key.get_secret_value() for secret in secrets)
    return _hide(value, spellings) if spellings else value


def _hide(value: Any, spellings: list[str]) -> Any:
    if isinstance(value, dict):
        return {_hide(key, spellings): _hide(item, spellings) for key, item in value.items()}
    if isinstance(value, list):
        return [_hide(item, spellings) for item in value]
    if isinstance(value, str):
        for spelling in spellings:
            value = value.replace(spelling, MASK)
    elif str(value) in spellings:
        return MASK
    return value
