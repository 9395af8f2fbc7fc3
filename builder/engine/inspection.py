"""Reads the nodes and edges out of a compiled graph and its subgraphs.

`get_graph()` finds edges by a trial run of limited length, and so leaves out the end of a long chain.
"""

from dataclasses import dataclass, field
from itertools import accumulate
from typing import cast

from langgraph.graph import END, START

from builder.graphs import Graph


@dataclass
class GraphNode:
    id: str
    name: str
    nests: bool = False
    level: int = 0
    """Its row, counted from the start."""
    lane: float = 0
    """How many nodes' widths it stands to the right of the middle."""


@dataclass(frozen=True)
class GraphEdge:
    source: str
    target: str
    conditional: bool


@dataclass
class Drawing:
    nodes: list[GraphNode] = field(default_factory=list)
    edges: list[GraphEdge] = field(default_factory=list)
    graphs: int = 0


def inspect_graph(graph: Graph) -> Drawing:
    """A node with a subgraph leads into it, and the subgraph's last nodes lead on in its place."""
    drawing = Drawing([GraphNode(START, START)])
    last = _add(drawing, graph, drawing.nodes[0])
    drawing.nodes.append(GraphNode(END, END, level=1 + max(node.level for node in drawing.nodes)))
    drawing.edges += [GraphEdge(source, END, conditional) for source, conditional in last]
    return drawing


def _links(graph: Graph) -> list[tuple[str, str, bool]]:
    links = [(source, target, False) for source, target in sorted(graph.builder.edges)]
    for source, branches in graph.builder.branches.items():
        links += [(source, target, True) for branch in branches.values() for target in (branch.ends or {}).values()]
    return links


def _inner(graph: Graph, name: str) -> Graph | None:
    return cast(Graph | None, next(iter(graph.nodes[name].subgraphs), None))


def _lanes(graph: Graph) -> tuple[dict[str, float], int]:
    """The lanes of the nodes that start side by side, and the width of the whole graph."""
    first = {target for source, target, _ in _links(graph) if source == START}
    widths = {name: _lanes(inner)[1] if (inner := _inner(graph, name)) else 1 for name in graph.builder.nodes}
    beside = {name: width for name, width in widths.items() if name in first}
    ends = accumulate(beside.values(), initial=-(together := sum(beside.values())) / 2)
    lanes = {name: left + width / 2 for (name, width), left in zip(beside.items(), ends, strict=False)}
    return lanes, max(together, *widths.values())


def _add(drawing: Drawing, graph: Graph, owner: GraphNode) -> list[tuple[str, bool]]:
    drawing.graphs += 1
    exits, lanes, bottom = {START: [(owner.id, False)]}, _lanes(graph)[0], owner.level
    for name in graph.builder.nodes:
        inner = _inner(graph, name)
        level, first = 1 + (owner.level if name in lanes else bottom), len(drawing.nodes)
        node = GraphNode(f"{owner.id}|{name}", name, bool(inner), level, owner.lane + lanes.get(name, 0))
        drawing.nodes.append(node)
        exits[name] = _add(drawing, inner, node) if inner else [(node.id, False)]
        bottom = max(each.level for each in drawing.nodes[first:])
    last = []
    for source, target, conditional in _links(graph):
        for tail, chosen in exits[source]:
            if target == END:
                last.append((tail, conditional or chosen))
            else:
                drawing.edges.append(GraphEdge(tail, f"{owner.id}|{target}", conditional or chosen))
    return last
