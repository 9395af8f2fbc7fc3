"""The builder functions: a chain, a parallel group and a loop, each as a compiled LangGraph graph."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from langchain_core.runnables import Runnable
from langgraph.cache.base import BaseCache
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.store.base import BaseStore
from langgraph.types import Checkpointer

from builder.nesting import as_node

Graph = CompiledStateGraph[Any, Any, Any, Any]
Builder = StateGraph[Any, Any, Any, Any]
Action = Callable[..., Any] | Runnable[Any, Any] | Builder
NodeLike = Action | tuple[str, Action]
"""A sync or async function, a Runnable, a graph (compiled or not), or a `(name, node)` pair."""

_NO_NAME = (None, "LangGraph", "<lambda>")


def create_sequential_graph(
    nodes: Sequence[NodeLike],
    state_schema: type[Any],
    graph_name: str | None = None,
    context_schema: type[Any] | None = None,
    input_schema: type[Any] | None = None,
    output_schema: type[Any] | None = None,
    checkpointer: Checkpointer = None,
    store: BaseStore | None = None,
    cache: BaseCache[Any] | None = None,
) -> Graph:
    """A graph that runs `nodes` in order."""
    graph = StateGraph(state_schema, context_schema, input_schema=input_schema, output_schema=output_schema)
    _link(graph, [START, *_add(graph, nodes), END])
    return graph.compile(checkpointer, store=store, cache=cache, name=graph_name)


def create_parallel_graph(
    nodes: Sequence[NodeLike],
    state_schema: type[Any],
    graph_name: str | None = None,
    branches_fn: Callable[..., Any] | Runnable[Any, Any] | None = None,
    context_schema: type[Any] | None = None,
    input_schema: type[Any] | None = None,
    output_schema: type[Any] | None = None,
    checkpointer: Checkpointer = None,
    store: BaseStore | None = None,
    cache: BaseCache[Any] | None = None,
) -> Graph:
    """A graph that runs all `nodes` at once, or those that `branches_fn` addresses with `Send(name, payload)`."""
    graph = StateGraph(state_schema, context_schema, input_schema=input_schema, output_schema=output_schema)
    names = _add(graph, nodes)
    if branches_fn:
        graph.add_conditional_edges(START, branches_fn, list(names))
    for name in names:
        _link(graph, [name, END] if branches_fn else [START, name, END])
    return graph.compile(checkpointer, store=store, cache=cache, name=graph_name)


def create_loop_graph(
    nodes: Sequence[NodeLike],
    state_schema: type[Any],
    graph_name: str | None = None,
    *,
    until: Callable[..., Any],
    between: Sequence[NodeLike] = (),
    context_schema: type[Any] | None = None,
    input_schema: type[Any] | None = None,
    output_schema: type[Any] | None = None,
    checkpointer: Checkpointer = None,
    store: BaseStore | None = None,
    cache: BaseCache[Any] | None = None,
) -> Graph:
    """A graph that runs `nodes` in order until `until(state)`, sync or async, returns True.

    `between` runs before each further round. LangGraph's `recursion_limit` ends a loop that never stops.
    """
    graph = StateGraph(state_schema, context_schema, input_schema=input_schema, output_schema=output_schema)
    body = _add(graph, nodes)
    way_back = [*(_add(graph, between) if between else []), body[0]]
    _link(graph, [START, *body])
    _link(graph, way_back)
    graph.add_conditional_edges(body[-1], until, {True: END, False: way_back[0]})
    return graph.compile(checkpointer, store=store, cache=cache, name=graph_name)


def _link(graph: Builder, names: list[str]) -> None:
    for source, target in pairwise(names):
        graph.add_edge(source, target)


def _add(graph: Builder, nodes: Sequence[NodeLike]) -> list[str]:
    if not nodes:
        raise ValueError("`nodes` is empty. Pass at least one node.")
    pairs = [node if isinstance(node, tuple) else (_name_of(node), node) for node in nodes]
    taken = {name for name, _ in pairs} | set(graph.nodes)
    names = []
    for given, node in pairs:
        name = given or _free_name(len(graph.nodes) + 1, taken)
        if name in graph.nodes:
            raise ValueError(f"Two nodes are named '{name}'. Pass one of them as a (name, node) pair.")
        action: Any = node.compile() if isinstance(node, StateGraph) else node
        graph.add_node(name, as_node(action, graph) if isinstance(action, CompiledStateGraph) else action)
        names.append(name)
        taken.add(name)
    return names


def _name_of(node: Action) -> str | None:
    name = getattr(node, "name", None) or getattr(node, "__name__", None)
    return None if name in _NO_NAME else name


def _free_name(number: int, taken: set[str | None]) -> str:
    while f"node_{number}" in taken:
        number += 1
    return f"node_{number}"
