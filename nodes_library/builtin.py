"""The node types and tools that ship with Flowloom, in palette order."""

from nodes_library.plugins import Plugin

plugin = Plugin(nodes=[], tools=[])
