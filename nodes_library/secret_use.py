"""Where a stored secret may be sent, and how it is kept out of what comes back."""

import json
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from httpx2 import URL, InvalidURL

from nodes_library.connection import Connection
from nodes_library.errors import StepError

MASK = "[secret]"
SHORTEST_MASKED = 4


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
    bare = secret.header.lower() == "authorization" and " " not in key
    return {secret.header: f"Bearer {key}" if bare else key} if key else {}


def mask(value: Any, secrets: Iterable[Connection]) -> Any:
    """A JSON value with each secret hidden, also where it is spelled for a URL or for JSON."""
    spellings = set()
    for secret in secrets:
        whole = secret.key.get_secret_value().strip()
        for key in (whole, whole.rpartition(" ")[2]):
            if len(key) >= SHORTEST_MASKED:
                escaped = json.dumps(key)[1:-1]
                spellings |= {key, quote(key), quote_plus(key), escaped, escaped.replace("/", "\\/")}
    return _hide(value, sorted(spellings, key=len, reverse=True)) if spellings else value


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
