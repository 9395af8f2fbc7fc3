"""Finds node types and tools. Every package adds them through the `flowloom.plugins` entry point."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from nodes_library.node import Node
from nodes_library.tools.tool import Tool

GROUP = "flowloom.plugins"
BUILTIN = EntryPoint("builtin", "nodes_library.builtin:plugin", GROUP)


@dataclass(frozen=True)
class Plugin:
    nodes: Sequence[type[Node]] = ()
    tools: Sequence[Tool] = ()

    def __post_init__(self) -> None:
        for node in self.nodes:
            if not getattr(node, "type_name", None) or not getattr(node, "palette", None):
                raise TypeError(f"{node.__name__} needs a `type_name` and at least one `palette` entry.")


@cache
def _plugins() -> list[tuple[EntryPoint, Plugin]]:
    # A checkout that is not installed has no entry point of its own.
    found = [(BUILTIN, BUILTIN.load())]
    for point in sorted(entry_points(group=GROUP), key=lambda point: point.name):
        if point.value != BUILTIN.value:
            try:
                found.append((point, point.load()))
            except Exception as error:
                logging.getLogger(__name__).warning("The plugin '%s' was left out: %s", point.name, error)
    return found


@cache
def node_types() -> Mapping[str, type[Node]]:
    """Node classes by their `type`. The first to claim a name keeps it, so no plugin replaces a built-in one."""
    types: dict[str, type[Node]] = {}
    for _, plugin in _plugins():
        for node in plugin.nodes:
            types.setdefault(node.type_name, node)
    return types


@cache
def installed_tools() -> Mapping[str, Tool]:
    tools: dict[str, Tool] = {}
    for _, plugin in _plugins():
        for tool in plugin.tools:
            tools.setdefault(tool.name, tool)
    return tools


def added_by(thing: type[Node] | Tool) -> EntryPoint:
    """The entry point that a node type or an installed tool came from."""
    return next(point for point, plugin in _plugins() if thing in (*plugin.nodes, *plugin.tools))
