"""The node types and tools that ship with Flowloom, in palette order.

They are listed by name because an exported flow comes with only the modules that it uses.
"""

from importlib import import_module
from typing import Any

from nodes_library.plugins import Plugin
from nodes_library.tools.tool import Tool

NODES = (
    "llm:Llm",
    "agent:Agent",
    "parallel:Parallel",
    "for_each:ForEach",
    "repeat:Repeat",
    "end:End",
    "template:Text",
    "set:Set",
    "file:MakeFile",
    "search:Search",
    "tool:ToolCall",
    "code:Code",
    "http:Http",
    "flow:SubFlow",
    "approval:Approval",
    "ask:Ask",
    "reply:Reply",
)
"""Each is a module of `nodes_library.nodes`, and its class."""

TOOL_MODULES = ("web", "weather", "basics", "handbook", "shop.products", "shop.orders")
"""Modules of `nodes_library.tools`."""


def _contents(module: str) -> dict[str, Any]:
    try:
        return vars(import_module(module))
    except ModuleNotFoundError as error:
        if f"{module}.".startswith(f"{error.name}."):
            return {}
        raise


def tools_by_module() -> dict[str, list[Tool]]:
    modules = [f"nodes_library.tools.{name}" for name in TOOL_MODULES]
    return {module: [value for value in _contents(module).values() if isinstance(value, Tool)] for module in modules}


plugin = Plugin(
    nodes=[
        contents[name]
        for module, name in (entry.split(":") for entry in NODES)
        if (contents := _contents(f"nodes_library.nodes.{module}"))
    ],
    tools=[tool for tools in tools_by_module().values() for tool in tools],
)
