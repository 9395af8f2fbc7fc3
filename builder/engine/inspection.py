"""Reads the nodes and edges out of a compiled graph and its subgraphs.

`get_graph()` finds edges by a trial run of limited length, and so leaves out the end of a long chain.
"""

from dataclasses import dataclass, field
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
    last = _add(drawing, graph, START)
    drawing.nodes.append(GraphNode(END, END))
    drawing.edges += [GraphEdge(source, END, conditional) for source, conditional in last]
    _set_levels(drawing)
    return drawing


def _add(drawing: Drawing, graph: Graph, owner: str) -> list[tuple[str, bool]]:
    drawing.graphs += 1
    exits = {START: [(owner, False)]}
    for name in graph.builder.nodes:
        inner = graph.nodes[name].subgraphs
        node = GraphNode(f"{owner}|{name}", name, bool(inner))
        drawing.nodes.append(node)
        exits[name] = _add(drawing, cast(Graph, inner[0]), node.id) if inner else [(node.id, False)]
    links = [(source, target, False) for source, target in sorted(graph.builder.edges)]
    for source, branches in graph.builder.branches.items():
        links += [(source, target, True) for branch in branches.values() for target in (branch.ends or {}).values()]
    last = []
    for source, target, conditional in links:
        for tail, chosen in exits[source]:
            if target == END:
                last.append((tail, conditional or chosen))
            else:
                drawing.edges.append(GraphEdge(tail, f"{owner}|{target}", conditional or chosen))
    return last


def _set_levels(drawing: Drawing) -> None:
    order = {node.id: index for index, node in enumerate(drawing.nodes)}
    before: dict[str, list[str]] = {node.id: [] for node in drawing.nodes}
    for edge in drawing.edges:
        if order[edge.source] < order[edge.target]:
            before[edge.target].append(edge.source)
    for node in drawing.nodes:
        node.level = max((drawing.nodes[order[source]].level + 1 for source in before[node.id]), default=0)
