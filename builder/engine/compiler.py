"""Compiles a flow's tree of blocks, one builder function for each."""

from builder.engine import blocks
from builder.graphs import Graph
from builder.outline import Place
from builder.plan import Plan
from nodes_library.nodes.for_each import ForEach
from nodes_library.nodes.parallel import Parallel
from nodes_library.nodes.repeat import Repeat


def compile_plan(plan: Plan) -> Graph:
    def chain(places: list[Place], name: str | None = None) -> Graph:
        return blocks.chain([graph_node(place) for place in places], name)

    def graph_node(place: Place) -> blocks.GraphNode:
        def inner(number: int) -> Graph:
            return chain(place.chains.get(number, []))

        match plan.nodes[place]:
            case Parallel(branches=branches):
                return blocks.group(place.id, [(branch.name, inner(n)) for n, branch in enumerate(branches)])
            case ForEach():
                return blocks.for_each(place.id, inner(0))
            case Repeat(between=between):
                return blocks.repeat(place.id, inner(0), inner(1) if between else None)
        return blocks.step(place.id)

    return chain(plan.chain, plan.header.name)
