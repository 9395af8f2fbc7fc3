"""Finds the keys that were typed into the selected step, and moves one to a secret."""

import re
from copy import deepcopy
from urllib.parse import unquote_plus

from pydantic import SecretStr

from builder.edits import EditError, Replace
from builder.export.keys import own_settings
from builder.export.parts import free_name
from builder.keys import REMOVED, typed_keys
from builder.tree import StepData, find
from flowloom.connections import Connections
from flowloom.editing import Editor
from flowloom.flows import Flows
from flowloom.key_safe import value_at
from nodes_library.connection import Connection
from nodes_library.values import as_text

_SITE = re.compile(r"\s*(https?://([^/?#{@\s]+))(?:[/?#]|\s*$)", re.IGNORECASE)


class SelectedKeys:
    """The keys in the selected step's own settings, or in the flow's when no step is selected."""

    def __init__(self, editor: Editor, flows: Flows) -> None:
        self._editor, self._step = editor, own_settings(editor.selected_step or editor.document)
        if editor.selected_step:
            cleaned = flows.safe.without_keys({"steps": [self._step]})["steps"][0]
        else:
            cleaned = own_settings(flows.safe.without_keys(editor.document))
        self.typed = [each for each in typed_keys(self._step, cleaned) if each.key != REMOVED]
        self.missing = REMOVED in as_text(self._step)
        """A key was left out here, as by a download."""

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
                carrier, key = str(typed.path[1]), as_text(value_at(step, typed.path))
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
