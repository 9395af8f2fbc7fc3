import operator
from itertools import pairwise
from typing import Annotated, TypedDict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, RemoveMessage
from langchain_core.runnables import RunnableLambda
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command, Overwrite, Send, interrupt
from pydantic import BaseModel

from builder import create_loop_graph, create_parallel_graph, create_sequential_graph

THREAD = {"configurable": {"thread_id": "1"}}


class State(TypedDict, total=False):
    log: Annotated[list, operator.add]
    total: Annotated[int, operator.add]
    topic: str


def logs(name):
    return name, lambda state: {"log": [name], "total": 1}


def asks(name):
    return name, lambda state: {"log": [interrupt(name)], "total": 1}


def test_every_kind_of_node_runs_in_order_under_its_own_name():
    def plain(state):
        return {"log": ["plain"]}

    inner = StateGraph(State).add_node(*logs("raw")).add_edge(START, "raw")
    named = create_sequential_graph([logs("x")], State, "named")
    runnable = RunnableLambda(lambda state: {"log": ["runnable"]}, name="runnable")
    graph = create_sequential_graph([plain, runnable, inner, named, logs("pair")], State, "outer")
    assert graph.invoke({})["log"] == ["plain", "runnable", "raw", "x", "pair"]
    assert list(graph.builder.nodes) == ["plain", "runnable", "node_3", "named", "pair"]
    assert graph.name == "outer"


@pytest.mark.anyio
async def test_an_async_branches_fn_runs_only_what_it_addresses():
    async def echo(state):
        return {"log": [state["topic"]]}

    async def pick(state):
        return [Send("echo", {"topic": word}) for word in state["topic"].split()]

    graph = create_parallel_graph([echo, logs("never")], State, branches_fn=pick)
    assert (await graph.ainvoke({"topic": "a b"}))["log"] == ["a", "b"]
    assert (await graph.ainvoke({"topic": ""}))["log"] == []


@pytest.mark.parametrize("create", [create_sequential_graph, create_parallel_graph])
def test_an_empty_list_and_a_repeated_name_are_explained(create):
    with pytest.raises(ValueError, match="at least one node"):
        create([], State)
    with pytest.raises(ValueError, match="Two nodes are named 'a'"):
        create([logs("a"), logs("a")], State)


def test_graphs_side_by_side_do_not_clash_on_a_key_that_they_only_read():
    def reader():
        return create_sequential_graph([("read", lambda state: {"log": [state["topic"]]})], State)

    graph = create_parallel_graph([reader(), reader()], State)
    assert graph.invoke({"topic": "t", "log": ["old"]}) == {"topic": "t", "log": ["old", "t", "t"], "total": 0}


def test_the_last_write_to_a_plain_key_comes_out_of_a_nested_graph():
    inner = create_sequential_graph(
        [("a", lambda s: {"topic": "a"}), ("b", lambda s: {"topic": s["topic"] + "b"})], State
    )
    assert create_sequential_graph([inner], State).invoke({"topic": ""})["topic"] == "ab"


def test_commands_overwrites_and_removed_messages_come_out_of_a_nested_graph():
    steps = [
        logs("lost"),
        ("wipe", lambda s: {"log": Overwrite(["new"])}),
        ("c", lambda s: Command(update={"log": ["c"]})),
    ]
    assert create_sequential_graph([logs("a"), create_sequential_graph(steps, State)], State).invoke({})["log"] == [
        "new",
        "c",
    ]

    def swap(state):
        return {"messages": [RemoveMessage("old"), AIMessage("new")]}

    graph = create_sequential_graph([create_sequential_graph([swap], MessagesState)], MessagesState)
    assert [each.content for each in graph.invoke({"messages": [AIMessage("x", id="old")]})["messages"]] == ["new"]


def test_schemas_and_context_reach_nested_graphs():
    class Model(BaseModel):
        topic: str = ""
        secret: str = ""
        log: Annotated[list, operator.add] = []

    class Shown(BaseModel):
        log: Annotated[list, operator.add] = []

    def greet(state, runtime: Runtime):
        return {"log": [f"{runtime.context['word']} {state.topic}"], "secret": "inner"}

    inner = create_sequential_graph([greet], Model, output_schema=Shown)
    graph = create_sequential_graph([inner], Model, context_schema=dict)
    assert graph.invoke({"topic": "you", "secret": "outer"}, context={"word": "hi"}) == {
        "topic": "you",
        "secret": "outer",
        "log": ["hi you"],
    }


def test_a_loop_runs_between_only_before_a_further_round():
    loop = create_loop_graph([logs("try")], State, until=lambda state: state["total"] >= 5, between=[logs("fix")])
    graph = create_sequential_graph([logs("start"), loop], State)
    assert graph.invoke({})["log"] == ["start", "try", "fix", "try", "fix", "try"]


def test_a_second_message_on_a_thread_repeats_nothing_and_the_recording_stays_hidden():
    graph = create_sequential_graph([create_sequential_graph([logs("a")], State)], State, checkpointer=InMemorySaver())
    graph.invoke({}, THREAD)
    assert graph.invoke({}, THREAD) == {"log": ["a", "a"], "total": 2}
    assert len(list(graph.get_subgraphs())) == 1


shapes = st.recursive(
    st.sampled_from([logs, logs, asks]),
    lambda inner: st.tuples(
        st.sampled_from([create_sequential_graph, create_parallel_graph]), st.lists(inner, min_size=1, max_size=3)
    ),
    max_leaves=8,
)


@settings(max_examples=60)
@given(shapes)
def test_any_nesting_repeats_and_loses_no_entry_also_across_interrupts(shape):
    names, orders = [], []

    def build(part):
        if not isinstance(part, tuple):
            names.append(f"n{len(names)}")
            return part(names[-1]), [names[-1]]
        built = [build(inner) for inner in part[1]]
        if part[0] is create_sequential_graph:
            orders.extend((a, b) for (_, left), (_, right) in pairwise(built) for a in left for b in right)
        return part[0]([node for node, _ in built], State), [name for _, inner in built for name in inner]

    graph = create_sequential_graph([logs("first"), build(shape)[0]], State, checkpointer=InMemorySaver())
    result = graph.invoke({"log": ["given"]}, THREAD)
    while asked := result.get("__interrupt__"):
        result = graph.invoke(Command(resume={asked[0].id: asked[0].value}), THREAD)
    log = result["log"]
    assert log[:2] == ["given", "first"]
    assert sorted(log[2:]) == sorted(names)
    assert result["total"] == len(names) + 1
    assert all(log.index(a) < log.index(b) for a, b in orders)
