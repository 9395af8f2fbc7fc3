"""Finds the keys and passwords that were typed into a flow or a tool.

A key is known by being a stored one, by its provider's prefix, or by the name of the place that it stands in.
"""

import re
from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, quote_plus

from builder.tree import Document, Path, walk
from nodes_library.templates import map_texts
from nodes_library.values import as_text

REMOVED = "KEY_REMOVED"

_SHORTEST_STORED = 8
_SURE = re.compile(r"passw(or)?d|passphrase|(^|_)pwd?$|api_?key|(access|auth|api|bot|refresh)_?token|client_?secret")
_LIKELY = re.compile(r"(token|secret|cookie|authori[sz]ation)$")
_MAYBE = re.compile(r"(key|auth|sig|signature|app_?id|credentials?|pass|session|session_?id)$")
_PREFIXED = re.compile(
    r"(?<![A-Za-z0-9_-])(?:(?:sk|tvly|xox[abprs]|glpat|pplx|xai)-|(?:gh[pousr]|github_pat|hf|gsk|[sr]k_live|sk_test)_"
    r"|AKIA|AIza|eyJ)(?=[A-Za-z0-9_.-]{0,200}[0-9A-Z])[A-Za-z0-9_-]{16,}(?:\.[A-Za-z0-9_-]{8,})*"
)
_IN_ADDRESS = re.compile(
    r"(hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/|api\.telegram\.org/bot"
    r"|/open-apis/bot/v2/hook/|hooks\.zapier\.com/hooks/catch/)(?:(?<=bot)[\w:-]+|[\w/-]{8,})"
    r"|(://[^\s/:@]{0,200}:)[^\s/?#{]{1,500}(?=@)|(://)[\w.~%-]{16,500}(?=@)"
)
_PARAMETER = re.compile(r"((?:^|[?&])([\w.-]{1,60})=)([^\s&#\"'{]+)")
_ASSIGNMENT = re.compile(r"""(\b([\w-]{1,60})["']?[ \t]{0,4}[:=][ \t]{0,4}["'])([^"'\n{]{1,2000})(?=["'])""")
_TEMPLATE = re.compile(r"(\{\{[^{}]*\}\}|\{%[^{}]*%\})")
_READ = re.compile(r"\b(constants|inputs)\.(\w+)")
_REQUEST = ("url", "headers", "form", "json", "body", "arguments", "base_url", "document_url")


@dataclass(frozen=True)
class TypedKey:
    path: Path
    """Of the value that it is, or is a part of."""
    key: str


def typed_keys(whole: Any, cleaned: Any, path: Path = ()) -> Iterator[TypedKey]:
    """What a `Cleaner` took out of `whole`, in order. Where `REMOVED` stood already, that is given as the key."""
    if isinstance(whole, dict | list) and whole != cleaned:
        for name, value in whole.items() if isinstance(whole, dict) else enumerate(whole):
            yield from typed_keys(value, cleaned[name], (*path, name))
    elif isinstance(cleaned, str) and whole != cleaned:
        start, *pieces = cleaned.split(REMOVED)
        rest = as_text(whole).removeprefix(start).removesuffix(pieces[-1])
        for number, piece in enumerate(pieces, 1):
            key, _, rest = rest.partition(piece) if piece and number < len(pieces) else (rest, "", "")
            yield TypedKey(path, key)


def keys_in(*documents: Document) -> set[str]:
    return {each.key for one in documents for each in typed_keys(one, Cleaner().flow(one))} - {REMOVED}


def _is_key(name: str, value: str, *, sent: bool) -> bool:
    """`sent` is for a part of a request, where a name says more than it does in a prompt or a constant."""
    name = name.lower().replace("-", "_")
    last = value.strip().rpartition(" ")[2] if sent else value
    random = len(last) >= 8 and " " not in last and last.isascii() and (len(last) >= 24 or bool(re.search(r"\d", last)))
    if _SURE.search(name) and (sent or " " not in value):
        return True
    return (sent or random) if _LIKELY.search(name) else random and bool(_MAYBE.search(name))


class Cleaner:
    """Makes copies with `REMOVED` in the place of each key. `stored` are the keys that the application holds."""

    def __init__(self, stored: Iterable[str] = ()) -> None:
        keys = {key.strip().rpartition(" ")[2] for key in stored}
        # Local servers take any key, and people type a word such as "lm-studio".
        real = [key for key in keys if len(key) >= _SHORTEST_STORED and not re.fullmatch(r"[a-z-]{1,10}", key)]
        self.stored = sorted({spell(key) for key in real for spell in (str, quote, quote_plus)}, key=len, reverse=True)
        self.read_as_keys: set[tuple[str, str]] = set()

    def flow(self, document: Document) -> Document:
        document = deepcopy(document)
        self.read_as_keys.clear()
        for step in walk(document):
            self._request(step)
        if isinstance(constants := document.get("constants"), dict):
            document["constants"] = {name: self._kept("constants", name, value) for name, value in constants.items()}
        for field in document["inputs"] if isinstance(document.get("inputs"), list) else ():
            if isinstance(field, dict) and "default" in field:
                field["default"] = self._kept("inputs", as_text(field.get("name")), field["default"])
        cleaned: Document = map_texts(document, self._text)
        return cleaned

    def tool(self, data: dict[str, Any]) -> dict[str, Any]:
        data = deepcopy(data)
        self._request(data.get("request", data))
        cleaned: dict[str, Any] = map_texts(data, self._text)
        return cleaned

    def _request(self, settings: dict[str, Any]) -> None:
        for key in _REQUEST:
            if key in settings:
                settings[key] = self._value("", settings[key], sent=True)

    def _kept(self, holder: str, name: str, value: Any) -> Any:
        if (holder, name) in self.read_as_keys and value:
            return map_texts(value, lambda _: REMOVED)
        return self._value(name, value, sent=False)

    def _value(self, name: str, value: Any, *, sent: bool) -> Any:
        if isinstance(value, dict):
            return {key: self._value(key, item, sent=sent) for key, item in value.items()}
        if isinstance(value, list):
            return [self._value(name, item, sent=sent) for item in value]
        if type(value) is int:
            return REMOVED if "passw" in name.lower() else value
        if not (isinstance(value, str) and value):
            return value
        if "{{" not in value and "{%" not in value:
            return REMOVED if _is_key(name, value, sent=sent) else _named_keys(value, sent=sent)
        if not sent:
            return value
        pieces = _TEMPLATE.split(value)
        whole = _is_key(name, "", sent=True)
        for at in range(1, len(pieces), 2):
            before = re.search(r"([\w-]{1,60})[\"']?[=:] ?[\"']?$", pieces[at - 1][-70:])
            if whole or (before and _is_key(before[1], "", sent=True)):
                self.read_as_keys.update(_READ.findall(pieces[at]))
        if whole:
            pieces[::2] = [re.sub(r"[\w+/.~-]{8,}=*", REMOVED, piece) for piece in pieces[::2]]
        return _named_keys("".join(pieces), sent=True)

    def _text(self, text: str) -> str:
        for key in self.stored:
            text = text.replace(key, REMOVED)
        text = _IN_ADDRESS.sub(lambda found: (found[1] or found[2] or found[3]) + REMOVED, text)
        return _named_keys(_PREFIXED.sub(REMOVED, text), sent=False)


def _named_keys(text: str, *, sent: bool) -> str:
    """The text without keys that stand as `?name=key` or `name = "key"`."""

    def hide(found: re.Match[str]) -> str:
        return found[1] + REMOVED if _is_key(found[2], found[3], sent=sent) else found[0]

    text = _ASSIGNMENT.sub(hide, text)
    return _PARAMETER.sub(hide, text) if sent or "://" in text else text
