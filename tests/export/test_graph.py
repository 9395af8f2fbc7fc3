"""The graph that `load_flow` and an export give, as a program uses it."""

import asyncio
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import MessagesState
from langgraph.types import Command

from builder import create_sequential_graph
from builder.flow_file import write_yaml
from builder.standalone.graph import FlowFailed
from flowloom import load_flow
from nodes_library.errors import FlowloomError
from tests.support.commands import command
from tests.support.harness import flow, group, llm, text
from tests.support.model_server import Failure, ModelServer, Reply, calls, in_turn
from tests.support.server import ROOT, model_settings

ONE, TWO = ({"configurable": {"thread_id": name}} for name in "12")


@pytest.fixture
def model(monkeypatch):
    with ModelServer() as server:
        for name, value in model_settings(server.url).items():
            monkeypatch.setenv(name, value)
        yield server


def asked(result):
    (interrupt,) = result["__interrupt__"]
    return interrupt.value


def test_importing_flowloom_loads_no_library():
    code = "import sys; old = set(sys.modules); from flowloom import load_flow; print(*set(sys.modules) - old)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {name.partition(".")[0] for name in loaded} - sys.stdlib_module_names == {"flowloom"}


def test_the_manuals_examples_work_and_the_program_ends_quietly():
    manual = (ROOT / "docs/export.md").read_text("utf-8")
    (program,), (file,) = (re.findall(rf"(?s)```{kind}\n(.*?)```", manual) for kind in ("python", "yaml"))
    Path("f.yaml").write_text(file)
    program += 'kept = load_flow("f.yaml"); print(kept.invoke({"input": "Ada"})["output"])'
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == ("HELLO, ADA\n", "")


def test_a_file_a_saved_flow_and_a_dict_all_load():
    document = flow(text("a", "{{ input }} {{ inputs.n }}"), inputs=[{"name": "n", "type": "number", "default": 1}])
    Path("f.yaml").write_text(write_yaml(document))
    for source in (Path("f.yaml"), command("import", "f.yaml").stdout.strip(), document):
        result = load_flow(source).invoke({"input": "x", "inputs": {"n": "2"}})
        assert (result["output"], result["state"]) == ("x 2", {"a": "x 2"})


def test_what_cannot_run_says_why():
    for source, words in (("gone.yaml", "cannot be read"), (flow(text("a", "{{ b }}")), "'a'.*nothing has that name")):
        with pytest.raises(FlowloomError, match=words):
            load_flow(source)
    graph = load_flow(flow(), checkpointer=InMemorySaver())
    with pytest.raises(FlowloomError, match="no input 'n'"):
        graph.invoke({"input": "stale", "inputs": {"n": 1}}, ONE)
    with pytest.raises(FlowloomError, match="your message"):
        graph.invoke({"message": "x"}, ONE)
    assert graph.invoke({"messages": [("user", "fresh")]}, ONE)["output"] == "fresh"


def test_threads_and_event_loops_run_it_at_once_and_never_cross(model):
    together = threading.Barrier(6, timeout=60)
    model.script = lambda request: [together.wait(), request.last][1]
    graph = load_flow(flow(llm("a", "<{{ input }}>")))

    def call(number):
        given = {"input": str(number)}
        return (asyncio.run(graph.ainvoke(given)) if number % 2 else graph.invoke(given))["output"]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(call, range(12))) == [f"<{number}>" for number in range(12)]


def test_tokens_stream_and_a_cancelled_call_ends_its_request(model):
    graph = load_flow(flow({"id": "say", "type": "reply", "text": "Wait"}, llm("a", "one two")))

    async def streamed():
        return [event async for event in graph.astream({"input": ""}, stream_mode="custom")]

    for events in (list(graph.stream({"input": ""}, stream_mode="custom")), asyncio.run(streamed())):
        assert [event["text"] for event in events if "text" in event] == ["Wait", "one ", "two"]
        assert events[-1] == {"type": "step", "step": "a", "key": "a", "status": "done", "output": "one two"}

    async def cancelled():
        running = asyncio.create_task(graph.ainvoke({"input": ""}))
        await asyncio.to_thread(arrived.wait, 60)
        running.cancel()

    arrived = threading.Event()
    model.script = lambda request: arrived.set() or Reply("late", delay=60)
    asyncio.run(cancelled())
    assert model.hung_up.wait(30)


def test_questions_are_interrupts_that_repeat_nothing_even_in_another_graph(model):
    left, right = (
        [llm("draft", "draft"), {"id": "ok", "type": "approval"}],
        [{"id": "q", "type": "ask", "message": "?"}],
    )
    document, saver = flow(group("both", left=left, right=right)), InMemorySaver()
    result = load_flow(document, checkpointer=saver).invoke({"input": "go"}, ONE)
    graph = load_flow(document, checkpointer=saver)
    assert asked(result)["step"] == "q"
    assert asked(graph.invoke(Command(resume="42"), ONE))["value"] == "draft"
    for unclear in ("maybe", {"value": "x"}, {"aproved": False}):
        assert "problem" in asked(graph.invoke(Command(resume=unclear), ONE))
    result = graph.invoke(Command(resume={"approved": True, "value": "edited"}), ONE)
    assert (result["output"], len(model.requests)) == ({"left": "edited", "right": "42"}, 1)
    graph.invoke({"input": "again"}, ONE)
    assert asked(graph.invoke({"input": "a message is the reply"}, ONE))["step"] == "ok"
    result = graph.invoke(Command(resume=False), ONE)
    assert (result["status"], result["output"], result["state"]["q"]) == ("rejected", None, "a message is the reply")


def test_a_failure_raises_and_goes_on_from_the_last_finished_step(model):
    model.script = in_turn("first", Failure(401), Failure(401), "second")
    graph = load_flow(flow(llm("a", "a"), llm("b", "b")), checkpointer=InMemorySaver())
    for given in ({"input": "go"}, None):
        with pytest.raises(FlowFailed, match="Step 'b' failed"):
            graph.invoke(given, ONE)
    assert graph.invoke(None, ONE)["state"] == {"a": "first", "b": "second"}


def test_each_thread_remembers_its_own_chat_with_tool_calls_and_values(model):
    model.script = lambda request: request.last if request.results else calls(("add", {"a": 1, "b": 2}))
    keep = {"id": "keep", "type": "set", "name": "all", "value": "{{ chat.all }}{{ input }}."}
    agent = {"id": "agent", "type": "agent", "tools": ["add"], "memory": True}
    graph = load_flow(flow(keep, agent, text("out", "{{ chat.all }}")), checkpointer=InMemorySaver())
    turns = (("a", ONE), ("b", TWO), ("c", ONE))
    assert [graph.invoke({"input": word}, thread)["output"] for word, thread in turns] == ["a.", "b.", "a.c."]
    said = [(message["role"], message["content"] or "") for message in model.requests[-2].messages]
    assert said == [("user", "a"), ("assistant", ""), ("tool", "3"), ("assistant", "a."), ("user", "c")]


def test_it_is_a_node_of_a_larger_graph_and_takes_its_messages_as_the_chat(model):
    inner = load_flow(flow(llm("a", "{{ input }}", memory=True), {"id": "ok", "type": "approval"}))
    graph = create_sequential_graph([("inner", inner)], MessagesState, checkpointer=InMemorySaver())
    assert asked(graph.invoke({"messages": [("user", "a"), ("ai", "b"), ("user", "c")]}, ONE))["step"] == "ok"
    assert [message.text for message in graph.invoke(Command(resume=True), ONE)["messages"]] == ["a", "b", "c", "c"]
    assert [request.text for request in model.requests] == ["a\nb\nc"]
