"""Steps written in Python, as nodes for the builder functions.

Each node remembers its settings, and the flow's outline is read back from the graphs that hold them. So what a
template may read always follows the graphs as they are written.
"""

from collections.abc import Callable
from typing import Any, cast
from weakref import WeakKeyDictionary

from builder.engine import blocks
from builder.engine.blocks import GraphNode
from builder.graphs import Graph
from builder.tree import StepData
from nodes_library.errors import FlowloomError
from nodes_library.node import Node

Branch = tuple[Graph, dict[str, Any]]

END_OF_ROUND = ("end of round", blocks.end_round)
"""Ends a loop's nodes. It checks the repeat's `until` and `max_rounds`."""
NEXT_ROUND = ("next round", blocks.next_round)
"""Ends a loop's `between`. It counts the round."""

_SETTINGS: WeakKeyDictionary[Callable[..., Any], dict[str, Any]] = WeakKeyDictionary()


def step(node: Node) -> GraphNode:
    settings = node.model_dump(mode="json", by_alias=True, exclude_unset=True)
    return _with(blocks.step(node.id), {"type": node.type_name, **settings})


def empty_chain() -> Graph:
    """A chain with no steps, which passes on what it is given."""
    return blocks.chain([])


def group(step_id: str, graph: Graph, /, **settings: Any) -> GraphNode:
    """A parallel graph of `branches(...)`. With a `router`, only the branches that it picks run."""
    data = {"id": step_id, "type": "parallel", **settings, "branches": steps_of(graph)}
    return _with(blocks.block(step_id, graph, blocks.run_group), data)


def branch(name: str, steps: Graph, /, **settings: Any) -> Branch:
    return steps, {"name": name, **settings, "steps": steps_of(steps)}


def branches(*listed: Branch) -> list[GraphNode]:
    return [_with(blocks.branch(number, data["name"], steps), data) for number, (steps, data) in enumerate(listed)]


def for_each(step_id: str, graph: Graph, /, **settings: Any) -> GraphNode:
    """A parallel graph of `each_item(...)`, which runs for every one of `items`."""
    data = {"id": step_id, "type": "for_each", **settings, **steps_of(graph)[0]}
    return _with(blocks.block(step_id, graph, blocks.run_map), data)


def each_item(steps: Graph) -> list[GraphNode]:
    return [_with(blocks.worker(steps), {"steps": steps_of(steps)})]


def repeat(step_id: str, graph: Graph, /, **settings: Any) -> GraphNode:
    """A loop graph whose nodes end with `END_OF_ROUND`, and whose `between` ends with `NEXT_ROUND`."""
    names = list(graph.builder.nodes)
    if END_OF_ROUND[0] not in names or names[-1] != NEXT_ROUND[0]:
        raise FlowloomError(f"In '{step_id}', end the nodes with END_OF_ROUND and `between` with NEXT_ROUND.")
    end = names.index(END_OF_ROUND[0])
    chains = {"steps": steps_of(graph, names[:end]), "between": steps_of(graph, names[end:])}
    return _with(blocks.block(step_id, graph, blocks.run_loop), {"id": step_id, "type": "repeat", **settings, **chains})


def steps_of(graph: Graph, names: list[str] | None = None) -> list[StepData]:
    """The settings of a graph's nodes, in order. A nested graph counts as its nodes; a plain function has none."""
    found = []
    for name in graph.builder.nodes if names is None else names:
        action: Any = getattr(graph.builder.nodes[name].runnable, "afunc", None)
        if action in _SETTINGS:
            found.append(_SETTINGS[action])
        elif inner := graph.nodes[name].subgraphs:
            found += steps_of(cast(Graph, inner[0]))
    return found


def _with(node: GraphNode, settings: dict[str, Any]) -> GraphNode:
    _SETTINGS[node[1]] = settings
    return node
