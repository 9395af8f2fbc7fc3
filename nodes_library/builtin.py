"""The node types and tools that ship with Flowloom, in palette order."""

from nodes_library.nodes.agent import Agent
from nodes_library.nodes.approval import Approval
from nodes_library.nodes.ask import Ask
from nodes_library.nodes.code import Code
from nodes_library.nodes.end import End
from nodes_library.nodes.flow import SubFlow
from nodes_library.nodes.for_each import ForEach
from nodes_library.nodes.http import Http
from nodes_library.nodes.llm import Llm
from nodes_library.nodes.parallel import Parallel
from nodes_library.nodes.repeat import Repeat
from nodes_library.nodes.reply import Reply
from nodes_library.nodes.set import Set
from nodes_library.nodes.template import Text
from nodes_library.nodes.tool import ToolCall
from nodes_library.plugins import Plugin
from nodes_library.tools.builtin import TOOLS

plugin = Plugin(
    nodes=[Llm, Agent, Parallel, ForEach, Repeat, End, Text, Set, ToolCall, Code, Http, SubFlow, Approval, Ask, Reply],
    tools=TOOLS,
)
