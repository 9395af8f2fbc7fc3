"""Escapes a filled-in value for its place in a web address or a request's body."""

import html
import json
import re
from urllib.parse import quote, quote_plus

from nodes_library.errors import StepError
from nodes_library.templates import Escape
from nodes_library.values import shorten


def in_url(text: str, before: str) -> str:
    """A value that starts the address is an address. Any later one stays inside its own part of it."""
    before = before.strip()
    if not before:
        return text.strip()
    if "?" in before or "#" in before:
        return quote(text, safe="")
    host, slash, _ = before.partition("://")[2].partition("/")
    if slash or text.startswith("/"):
        escaped = quote(text, safe="" if slash else "/")
        if not {".", ".."}.isdisjoint((before.rpartition("/")[2] + escaped).split("/")):
            raise StepError(f"'{shorten(text)}' cannot be part of an address's path.", final=True)
        return escaped
    if not host or host.endswith("."):
        allowed = r"[\w.:-]*"
    elif host.endswith(":"):
        allowed = r"\d*"
    else:
        # Straight after a whole host name, even one more letter would make it another host.
        allowed = "" if "." in host else r"[\w-]*"
    if not re.fullmatch(allowed, text):
        raise StepError(f"'{shorten(text)}' cannot be part of a host's name. Put a / before it.", final=True)
    return text


class InJson:
    """Between quotes a value is part of that text. Elsewhere it is one JSON value."""

    def __init__(self) -> None:
        self._read = 0
        self._quoted = False

    def __call__(self, text: str, before: str) -> str:
        self._quoted ^= re.sub(r"\\.", "", before[self._read :]).count('"') % 2 == 1
        self._read = len(before)
        if self._quoted:
            return json.dumps(text, ensure_ascii=False)[1:-1]
        return text if is_json(text) else json.dumps(text or None, ensure_ascii=False)


def is_json(text: str) -> bool:
    try:
        json.dumps(json.loads(text), allow_nan=False)
    except (ValueError, RecursionError):
        return False
    return True


def looks_like_json(template: str) -> bool:
    return bool(re.match(r'\s*(\{\s*["}]|\[\s*["{\[\]\d])', template))


def for_body(content_type: str) -> Escape | None:
    kind = content_type.partition(";")[0].strip().lower()
    if kind.endswith("json"):
        return InJson()
    if kind.endswith(("xml", "html")):
        return lambda text, _: html.escape(text)
    return (lambda text, _: quote_plus(text)) if kind.endswith("x-www-form-urlencoded") else None
