from itertools import combinations

import pytest

from builder.engine.inspection import inspect_graph
from builder.engine.program import Program
from flowloom import gallery
from tests.support.harness import flow, group, harness, text


def chain(length):
    return flow(*(text(f"s{n}", "{{ previous }}") for n in range(length)))


def test_the_drawing_has_every_edge_of_a_long_chain():
    drawing = inspect_graph(Program(chain(300)).graph)
    assert [node.name for node in drawing.nodes if node.name.startswith("s")] == [f"s{n}" for n in range(300)]
    assert len(drawing.edges) == len(drawing.nodes) - 1 == drawing.nodes[-1].level


def test_each_branch_is_a_subgraph_and_a_loop_leads_back():
    loop = {"id": "loop", "type": "repeat", "steps": [text("again", "x")]}
    drawing = inspect_graph(Program(flow(group("g", **{"a:|": [text("one", "1")], "b": [loop]}))).graph)
    edges = {
        (edge.source.rpartition("|")[2], edge.target.rpartition("|")[2], edge.conditional) for edge in drawing.edges
    }
    assert {
        ("g", "2. b", True),
        ("one", "__end__", False),
        ("check", "__end__", True),
        ("next round", "round", False),
    } <= edges
    assert drawing.graphs == 6


@pytest.mark.parametrize("name", gallery.names())
def test_no_node_is_drawn_over_another(name):
    steps = gallery.example(name)["steps"]
    nodes = inspect_graph(Program(flow(group("outer", wide=steps, narrow=[text("one", "1")]))).graph).nodes
    assert all(a.level != b.level or abs(a.lane - b.lane) >= 1 for a, b in combinations(nodes, 2))


@pytest.mark.anyio
async def test_ten_times_the_steps_take_at_most_fifteen_times_the_disk(tmp_path):
    async def grown(length):
        async with harness(tmp_path / str(length)):
            pass
        file = tmp_path / str(length) / "flowloom.db"
        empty = file.stat().st_size
        async with harness(tmp_path / str(length)) as app:
            assert (await app.run(chain(length), "x" * 2000)).output == "x" * 2000
        return file.stat().st_size - empty

    assert await grown(500) <= 15 * await grown(50)
