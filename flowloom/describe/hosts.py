"""Which hosts each step of a flow would call, as far as that can be told without running it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from urllib.parse import urlsplit

from builder.bundle import is_program
from builder.export.parts import Parts
from builder.matching import own_part
from builder.tree import Document, walk
from flowloom.studio import Studio
from nodes_library.builtin import plugin
from nodes_library.plugins import installed_tools, node_types

PLUGIN = "whatever its plugin calls"


@dataclass(frozen=True)
class Call:
    host: str
    """A host's name, or words where it cannot be told."""
    steps: list[str]
    new: bool
    """The flow did not call it before."""


class Hosts:
    def __init__(self, studio: Studio) -> None:
        self._find_flow = cache(studio.flows.flow)
        self._tools = [added.data for added in studio.toolbox.added() if added.tools]
        connections = studio.connections
        self._models = {each.name: each for each in (*connections.saved("model"), connections.environment) if each}
        self._default = next(iter(connections.model_names()), "")
        self._foreign_types = node_types().keys() - {node.type_name for node in plugin.nodes}
        self._foreign_tools = installed_tools().keys() - {tool.name for tool in plugin.tools}

    def calls(self, document: Document, before: Document | None = None) -> list[Call]:
        """New ones first. A step answers for the flows and tools that it uses."""
        known = self._by_host(before) if before else {}
        calls = [Call(host, steps, host not in known) for host, steps in self._by_host(document).items()]
        return sorted(calls, key=lambda call: not call.new)

    def _by_host(self, document: Document) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for step in walk(document):
            alone = {"constants": document.get("constants"), "steps": [own_part(step)]}
            for host in dict.fromkeys(self._of(Parts.of(alone, self._find_flow, self._tools))):
                found.setdefault(host, []).append(str(step.get("id")))
        return found

    def _of(self, parts: Parts) -> Iterator[str]:
        yield from parts.hosts()
        for name in parts.model_connections():
            if connection := self._models.get(name or self._default):
                yield urlsplit(connection.base_url).netloc.rpartition("@")[2]
        yield from (f"whatever the program '{name}' calls" for name, data in parts.tools.items() if is_program(data))
        types = {str(step.get("type")) for step in parts.steps}
        if types & self._foreign_types or self._foreign_tools.intersection(parts.named("tool")):
            yield PLUGIN
