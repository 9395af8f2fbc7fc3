"""What the `llm` step sends, shows and keeps."""

import asyncio
import subprocess
import sys
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from builder.engine.program import Program
from builder.engine.run import PassingChat, Run
from nodes_library.models.thinking import AnswerText
from tests.support.harness import flow
from tests.support.model_server import Reply, calls, in_turn

pytestmark = pytest.mark.anyio


def llm(step_id="ask", **settings):
    return {"id": step_id, "type": "llm", **settings}


async def test_the_request_is_plain_and_kept_in_the_trace(app, server):
    message = 'Keep {"a": {"b": 1}} and {{ input }}\n 你好 '
    result = await app.run(flow(llm(instructions="Be brief.")), message)
    assert result.output == message
    assert result.usage.model_dump() == {"model_calls": 1, "input_tokens": 5, "output_tokens": 2}
    assert server.requests == [app.entries(result)["ask", ""].detail["request"]]
    assert server.requests[0] == {
        "model": "scripted",
        "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": message}],
        "stream": True,
        "stream_options": {"include_usage": True},
    }


async def test_a_chain_reuses_one_socket(app, server):
    await app.run(flow(*(llm(f"s{n}") for n in range(5))), "Hi")
    assert (len(server.requests), len(server.sockets)) == (5, 1)


async def test_a_temperature_of_zero_is_sent(app, server):
    await app.run(flow(llm(temperature=0, model="other")), "Hi")
    assert (server.requests[0]["temperature"], server.requests[0]["model"]) == (0, "other")


async def test_instructions_alone_are_a_request_and_nothing_at_all_is_an_error(app, server):
    assert (await app.run(flow(llm(instructions="Tell a joke.", prompt="")), "Hi")).output == "Tell a joke."
    assert "nothing to send" in (await app.run(flow(llm(prompt=" ")), "Hi")).error


async def test_text_cut_at_the_cap_is_kept_and_marked(app, server):
    server.script = lambda request: Reply("Once upon", finish="length")
    result = await app.run(flow(llm(max_tokens=2)), "Hi")
    assert result.output == "Once upon"
    assert app.entries(result)["ask", ""].detail["cut_off"]


async def test_words_stream_and_those_before_a_tool_call_are_taken_back(app, server):
    first = calls(("add", {"a": 1, "b": 2}), text="One moment")
    server.script = in_turn(first, Reply(["<think>Hm", "</think>\n", "It ", "is 3"]))
    shown = []
    run = Run(app.studio.services, PassingChat(), signal=lambda entry, kind, text: shown.append((kind, text)))
    outcome = await Program(flow({"id": "a", "type": "agent", "tools": ["add"]})).run(run, "1 + 2", {})
    assert outcome.output == "It is 3"
    assert [text or kind for kind, text in shown] == ["One ", "moment", "restart", "Using add", "It ", "is 3"]


async def test_branches_run_at_once_and_see_nothing_of_each_other(app, server):
    together = threading.Barrier(3, timeout=10)
    server.script = lambda request: (together.wait(), request.system)[1]
    names = ("red", "green", "blue")
    branches = [
        {"name": n, "steps": [llm(n, instructions=n), llm(f"{n}2", instructions=n, memory=True)]} for n in names
    ]
    result = await app.run(flow({"id": "all", "type": "parallel", "branches": branches}), "Hi")
    assert result.output == {name: name for name in names}
    assert all(sum(name in request.text for name in names) == 1 for request in server.requests)


async def test_simultaneous_chats_never_cross(app, server):
    server.script = lambda request: Reply(request.text, pause=0.002)
    document = flow(llm(memory=True))
    for _ in range(2):
        results = await asyncio.gather(*(app.run(document, f"w{n} w{n}", thread=f"chat{n}") for n in range(8)))
    assert [result.output.split() for result in results] == [[f"w{n}"] * 6 for n in range(8)]


class Screen:
    shown = ""

    def stream(self, text):
        self.shown += text

    def restart_stream(self):
        self.shown = ""


@pytest.mark.parametrize(
    ("written", "answer"),
    [
        ("<think>Hm, <b>so</b></think>\n\nYes", "Yes"),
        ("\n<think></think>Yes </think>", "Yes </think>"),
        ("Opened by the template.\n</think>\n\nYes", "Yes"),
        ("Write\n<think>\nthis\n</think>\nso", "Write\n<think>\nthis\n</think>\nso"),
        ("The tag </think> closes it", "The tag </think> closes it"),
        ("  <thing>", "  <thing>"),
        ("<th", "<th"),
        ("<think>Never closed", ""),
    ],
)
@settings(derandomize=True, max_examples=40, deadline=None)
@given(cuts=st.sets(st.integers(0, 40)))
def test_thinking_stays_out_however_the_text_is_cut(written, answer, cuts):
    screen = Screen()
    text = AnswerText(screen)
    edges = [0, *sorted(cuts), 99]
    for start, end in zip(edges, edges[1:], strict=False):  # noqa: RUF007
        text.add(written[start:end])
    assert text.finish() == screen.shown == answer


def test_declaring_the_steps_loads_no_model_library():
    modules = "nodes_library.nodes.agent, nodes_library.routing.by_model, nodes_library.models.client"
    code = f"import sys, {modules}; print([m for m in ('openai', 'langchain_core', 'httpx2') if m in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
