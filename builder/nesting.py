"""Makes a graph a node of another, handing back only what it wrote.

LangGraph hands back a subgraph's whole state. Under a list reducer that repeats every earlier entry, and two
subgraphs side by side clash on keys that they only read. So a nested graph records its writes in a hidden channel,
which is checkpointed with it and survives an interrupt, and the parent replays them.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, cast

from langchain_core.runnables import Runnable, RunnableConfig
from langgraph._internal._runnable import RunnableCallable
from langgraph.channels import AnyValue, BaseChannel, BinaryOperatorAggregate, EphemeralValue, LastValue, UntrackedValue
from langgraph.channels.binop import _get_overwrite
from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.pregel._write import ChannelWrite, ChannelWriteTupleEntry
from langgraph.types import Command, Overwrite

Graph = CompiledStateGraph[Any, Any, Any, Any]
Writes = Sequence[tuple[str, Any]]

_WRITES = "__writes__"
_ONE_VALUE = (LastValue, AnyValue, EphemeralValue, UntrackedValue)


def as_node(child: Graph, parent: StateGraph[Any, Any, Any, Any]) -> Runnable[Any, Any]:
    if isinstance(child.output_channels, str):
        return child
    shared = [key for key in child.output_channels if key in parent.channels]
    reduced = {key for key in shared if _reduces(child.channels[key]) and _reduces(parent.channels[key])}
    recorder = _recording(child, shared, reduced)

    def replay(final: dict[str, Any]) -> Command[Any]:
        written: dict[str, list[Any]] = defaultdict(list)
        for key, value in final.get(_WRITES, ()):
            written[key].append(value)
        update: list[tuple[str, Any]] = []
        for key, values in written.items():
            if key not in reduced:
                update += [(key, final[key])] if key in final else []
            elif any(_get_overwrite(value)[0] for value in values):
                update.append((key, Overwrite(final[key])))
            else:
                update += [(key, value) for value in values]
        return Command(update=update)

    def run(state: Any, config: RunnableConfig) -> Command[Any]:
        return replay(recorder.invoke(state, config))

    async def run_async(state: Any, config: RunnableConfig) -> Command[Any]:
        return replay(await recorder.ainvoke(state, config))

    return RunnableCallable(run, run_async, name=child.name, trace=False)


def _reduces(channel: BaseChannel[Any, Any, Any] | Any) -> bool:
    return not isinstance(channel, _ONE_VALUE)


def _append(earlier: list[Any], more: list[Any] | None) -> list[Any]:
    return [] if more is None else earlier + more


def _recording(graph: Graph, shared: list[str], reduced: set[str]) -> Graph:
    """A copy of the graph in which each node also writes its writes to the hidden channel."""

    def recorded(updates: Callable[[Any], Writes | None]) -> Callable[[Any], Writes]:
        def writes(output: Any) -> Writes:
            made = list(updates(output) or ())
            # For a plain key it is enough to know that it was written: the final state has its value.
            return [
                *made,
                (_WRITES, [(key, value if key in reduced else None) for key, value in made if key in shared]),
            ]

        return writes

    def afresh(updates: Callable[[Any], Writes | None]) -> Callable[[Any], Writes]:
        return lambda given: [*(updates(given) or ()), (_WRITES, None)]

    nodes = {}
    for name, node in graph.nodes.items():
        state_entry, *other_entries = cast(ChannelWrite, node.writers[0]).writes
        updates = cast(ChannelWriteTupleEntry, state_entry).mapper
        entry = ChannelWriteTupleEntry((afresh if name == START else recorded)(updates))
        nodes[name] = node.copy({"writers": [ChannelWrite((entry, *other_entries)), *node.writers[1:]]})
    channels = {**graph.channels, _WRITES: BinaryOperatorAggregate(list, cast(Any, _append))}
    return graph.copy({"nodes": nodes, "channels": channels, "output_channels": [*graph.output_channels, _WRITES]})
