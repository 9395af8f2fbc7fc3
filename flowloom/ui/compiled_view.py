"""The Compiled graph view: what LangGraph really runs, drawn with streamlit-agraph."""

import streamlit as st

from builder.problems import FlowProblems
from flowloom.editing import Editor
from flowloom.ui.session import studio
from flowloom.ui.texts import counted, plain

_FILLS = {"step": "#5b54e6", "block": "#b45309", "plumbing": "#5d6478", "end": "#0f766e"}
_HEIGHT = 590
_LANE, _ROW = 170, 70


def compiled_view(editor: Editor) -> None:
    from streamlit_agraph import Config, Edge, Node, agraph

    from builder.engine.inspection import inspect_graph

    try:
        program = studio().programs.prepare(editor.flow.id).program
    except FlowProblems as error:
        st.warning(f"A flow is compiled once it has no problems.\n\n{plain(str(error))}", icon=":material/warning:")
        return
    drawing = inspect_graph(program.graph)
    st.caption(
        f"LangGraph runs this flow as {counted(drawing.graphs, 'nested graph')}. Purple nodes are your steps, orange "
        "ones enter a block's subgraph, and grey ones belong to the engine. A dashed edge is chosen during the run."
    )
    nodes = []
    for node in drawing.nodes:
        place = program.plan.by_id.get(node.name)
        kind = "end" if node.name.startswith("__") else "plumbing" if not place else "block" if node.nests else "step"
        shown = Node(node.id, label=node.name, shape="box", color=_FILLS[kind], font={"color": "#fff"}, margin=9)
        # streamlit-agraph opens a node's title as an address on a double click.
        shown.title, shown.x, shown.y = None, node.lane * _LANE, node.level * _ROW
        nodes.append(shown)
    edges, by_id = [], {node.id: node for node in drawing.nodes}
    for edge in drawing.edges:
        source, target = by_id[edge.source], by_id[edge.target]
        # An edge that goes back or skips rows would lie under the nodes in between.
        around = source.lane == target.lane and target.level != source.level + 1
        bend = {"enabled": around, "type": "curvedCW", "roundness": 0.5}
        edges.append(Edge(edge.source, edge.target, color="#8b91a5", dashes=edge.conditional, smooth=bend))
    config = Config(height=_HEIGHT, physics=False)
    config.layout = {"improvedLayout": False}
    config.width = "100%"
    config.edges = {"arrows": {"to": {"enabled": True, "scaleFactor": 0.6}}}
    del config.groups
    agraph(nodes, edges, config)
