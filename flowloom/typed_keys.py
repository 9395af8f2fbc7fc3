"""What becomes of a key that was typed into a flow: it stays through a restore, and can be moved to a secret."""

import re
from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote_plus

from pydantic import SecretStr

from builder.edits import EditError, Replace
from builder.export.keys import own_settings
from builder.export.parts import free_name
from builder.keys import REMOVED, typed_keys
from builder.tree import Document, Path, StepData, find, walk_paths
from flowloom.connections import Connections
from flowloom.editing import Editor
from flowloom.flows import Flows
from nodes_library.connection import Connection
from nodes_library.values import as_text

_SITE = re.compile(r"\s*(https?://([^/?#{@\s]+))(?:[/?#]|\s*$)", re.IGNORECASE)


@dataclass(frozen=True)
class _Gap:
    """One `REMOVED` in a cleaned flow."""

    path: Path
    step: str
    kind: tuple[str, ...]
    """Where its step sends it, and the names in front of it. A key never fills a gap of another kind."""


def _texts(value: Any, path: Path = ()) -> Iterator[tuple[Path, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(inner, (*path, name)) if name not in ("steps", "between") else ()


def _gaps(cleaned: Document) -> Iterator[_Gap]:
    for start, owner in [((), cleaned), *walk_paths(cleaned)]:
        if isinstance(owner, dict):
            site = re.split(r"(?<![:/])[/?#]", as_text(owner.get("url") or owner.get("tool")))[0]
            for path, text in _texts(owner):
                for before in text.split(REMOVED)[:-1]:
                    word = re.findall(r"[\w-]+", before[-80:])[-1:]
                    yield _Gap((*start, *path), as_text(owner.get("id")), (site, *map(str, path), *word))


def _at(value: Any, path: Path) -> Any:
    for name in path:
        value = value[name]
    return value


def with_keys_of(flow: Document, cleaned: Document, version: Document) -> Document:
    """The version with each of the flow's keys back in the place that it has in both."""
    found: defaultdict[Path, list[Any]] = defaultdict(list)
    for typed in typed_keys(flow, cleaned):
        whole = _at(flow, typed.path)
        found[typed.path].append(typed.key if isinstance(whole, str) else whole)
    known: defaultdict[tuple[str, ...], dict[str, list[Any]]] = defaultdict(dict)
    for gap in _gaps(cleaned):
        if found[gap.path]:
            known[gap.kind].setdefault(gap.step, []).append(found[gap.path].pop(0))
    filling: defaultdict[Path, list[Any]] = defaultdict(list)
    for gap in _gaps(version):
        by_step = known[gap.kind]
        # A step that has been renamed is known by being the only one with such a key.
        keys = by_step.get(gap.step) or (next(iter(by_step.values())) if len(by_step) == 1 else [REMOVED])
        filling[gap.path].append(keys.pop(0) if len(keys) > 1 else keys[0])
    restored = deepcopy(version)
    for path, keys in filling.items():
        start, *pieces = (text := _at(version, path)).split(REMOVED)
        joined = start + "".join(f"{key}{piece}" for key, piece in zip(keys, pieces, strict=True))
        _at(restored, path[:-1])[path[-1]] = keys[0] if text == REMOVED else joined
    return restored


class SelectedKeys:
    """The keys in the selected step's own settings, or in the flow's when no step is selected."""

    def __init__(self, editor: Editor, flows: Flows) -> None:
        self._editor, self._step = editor, own_settings(editor.selected_step or editor.document)
        if editor.selected_step:
            cleaned = flows.without_keys({"steps": [self._step]})["steps"][0]
        else:
            cleaned = own_settings(flows.without_keys(editor.document))
        self.typed = [each for each in typed_keys(self._step, cleaned) if each.key != REMOVED]
        self.missing = REMOVED in as_text(self._step)
        """A key was left out here, by a download or a version."""

    @property
    def movable(self) -> bool:
        return self._move() is not None

    def move_to_secret(self, connections: Connections) -> str:
        """Store the key, and have the step name it. Returns the secret's name."""
        if not (move := self._move()):
            raise EditError("This key cannot be moved by itself. Add a secret on the Connections page.")
        secret, changed = move
        name = free_name(secret.name, {each.name for each in connections.saved()})
        connections.save(secret.model_copy(update={"name": name}))
        document = deepcopy(self._editor.document)
        step = find(document, self._step["id"]) or {}
        step.update(changed, connection=name)
        if step.get("headers") == {}:
            del step["headers"]
        self._editor.apply(Replace(document=document))
        self._editor.select(self._step["id"])
        return name

    def _move(self) -> tuple[Connection, StepData] | None:
        """A secret that makes the same request, and the settings without the key."""
        step, url = self._step, as_text(self._step.get("url"))
        if step.get("type") != "http" or step.get("connection") or not (site := _SITE.match(url)):
            return None
        for typed in self.typed:
            if typed.path[0] == "headers" and len(typed.path) == 2:
                carrier, key = str(typed.path[1]), as_text(_at(step, typed.path))
                changed: StepData = {"headers": {n: value for n, value in step["headers"].items() if n != carrier}}
            elif found := typed.path == ("url",) and re.search(rf"([?&])([\w.-]+)={re.escape(typed.key)}(&|$)", url):
                carrier, key = f"?{found[2]}", unquote_plus(typed.key)
                changed = {"url": url[: found.start()] + (found[1] if found[3] else "") + url[found.end() :]}
            else:
                continue
            if "{{" not in key and "{%" not in key:
                secret = Connection(name=site[2], kind="secret", base_url=site[1], key=SecretStr(key), header=carrier)
                return secret, changed
        return None
