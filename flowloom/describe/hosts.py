"""Which hosts a flow would call, as far as that can be told without running it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from builder.checks import gather
from builder.edits.outline import listed
from builder.tree import Document, StepData, walk
from flowloom.connections import BUILTIN
from flowloom.studio import Studio
from nodes_library.builtin import plugin
from nodes_library.nodes.llm import Llm
from nodes_library.plugins import node_types
from nodes_library.tools import weather, web
from nodes_library.values import as_text

ANY = "any address that it is given while it runs"
PLUGIN = "whatever its plugin calls"

_OWN_TYPES = {node.type_name for node in plugin.nodes}
_OWN_TOOLS = {tool.name for tool in plugin.tools}


@dataclass(frozen=True)
class Call:
    host: str
    """A host's name, or words such as `ANY`."""
    steps: list[str]
    new: bool
    """The flow did not call it before."""


class Hosts:
    def __init__(self, studio: Studio) -> None:
        self._flows = studio.flows
        self._added = {tool.name: added.data for added in studio.toolbox.added() for tool in added.tools}
        connections = studio.connections
        self._addresses = {each.name: each.base_url for each in (*connections.saved(), connections.environment) if each}
        self._default = next(iter(connections.model_names()), BUILTIN)

    def calls(self, document: Document, before: Document | None = None) -> list[Call]:
        """New ones first. Those of the flows that it includes count too."""
        known = self._by_host(before) if before else {}
        calls = [Call(host, list(steps), host not in known) for host, steps in self._by_host(document).items()]
        return sorted(calls, key=lambda call: not call.new)

    def _by_host(self, document: Document) -> dict[str, dict[str, None]]:
        found: dict[str, dict[str, None]] = {}
        for flow in (document, *gather(document, self._flows)[0].values()):
            inside = "" if flow is document else f" in '{flow.get('name')}'"
            for step in walk(flow):
                for host in self._of_step(step):
                    found.setdefault(host, {})[f"{step.get('id')}{inside}"] = None
        return found

    def _of_step(self, step: StepData) -> Iterator[str]:
        kind = as_text(step.get("type"))
        node, router = node_types().get(kind), step.get("router")
        if node and kind not in _OWN_TYPES:
            yield PLUGIN
        if node and "url" in node.model_fields:
            yield _host(step.get("url"))
        if node and issubclass(node, Llm):
            yield from self._of_model(step.get("connection"))
            yield from self._of_model(step["fallback_connection"]) if step.get("fallback_connection") else ()
        if isinstance(router, dict) and (router.get("by") == "model" or router.get("ask_model_when_unsure")):
            yield from self._of_model(router.get("connection"))
        for name in listed(step.get("tools")):
            yield from self._of_tool(as_text(name), {})
        if "tool" in step:
            yield from self._of_tool(as_text(step["tool"]), step.get("arguments"))

    def _of_model(self, connection: Any) -> Iterator[str]:
        if address := self._addresses.get(as_text(connection) or self._default):
            yield _host(address)

    def _of_tool(self, name: str, arguments: Any) -> Iterator[str]:
        if added := self._added.get(name):
            servers = [added.get("base_url") or each.get("server") for each in added.get("operations", ())]
            yield from map(_host, filter(None, [added.get("request", added).get("url"), *servers]))
            if added.get("command"):
                yield f"whatever the program behind '{added['name']}' calls"
        elif name == web.read_page.name:
            yield _host(arguments.get("url") if isinstance(arguments, dict) else None)
        elif name == web.web_search.name:
            yield _host(self._addresses.get("tavily", web.DUCKDUCKGO_URL))
        elif name == weather.get_weather.name:
            yield from map(_host, (weather.PLACES_URL, weather.FORECAST_URL))
        elif name in self._flows.tools and name not in _OWN_TOOLS:
            yield PLUGIN


def _host(address: Any) -> str:
    fixed, *filled = re.split(r"\{[{%]", as_text(address).strip(), maxsplit=1)
    fixed = fixed if "://" in fixed else f"https://{fixed}"
    try:
        parts = urlsplit(fixed)
    except ValueError:
        return ANY
    whole = not filled or re.search(r"[/?#]", fixed.partition("://")[2])
    return parts.netloc.rpartition("@")[2].lower() if whole and parts.netloc else ANY
