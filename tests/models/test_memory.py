"""What a model step remembers of its chat."""

import pytest

from nodes_library.models import memory
from tests.support.harness import flow, harness
from tests.support.model_server import Failure, calls
from tests.support.providers import provider

pytestmark = pytest.mark.anyio

CHAT = flow({"id": "chat_model", "type": "llm", "memory": True})


def adding(step_id="adder"):
    return {"id": step_id, "type": "agent", "tools": ["add"], "memory": True, "instructions": step_id}


def add_once(request):
    return "Added" if request.results else calls(("add", {"a": 1, "b": 2}))


def roles(request):
    return " ".join(message["role"] for message in request.messages)


async def test_only_a_step_with_memory_sees_the_chat_and_only_its_own(app, server):
    server.script = lambda request: "Noted"
    document = flow({"id": "with_it", "type": "llm", "memory": True}, {"id": "without", "type": "llm"})
    for message, thread in (("I am Ada", "one"), ("I am Bo", "two"), ("Who am I?", "one")):
        await app.run(document, message, thread=thread)
    assert [request.text for request in server.requests[-2:]] == ["I am Ada\nNoted\nWho am I?", "Noted"]


async def test_an_agent_remembers_its_own_calls_after_a_restart(tmp_path, server):
    server.script = lambda request: add_once(request) if request.system == "adder" else "Fine"
    for message in ("One", "Two"):
        server.requests.clear()
        async with harness(tmp_path, server.url) as app:
            await app.run(flow(adding(), adding("other")), message, thread="chat")
    assert roles(server.requests[0]) == "system user assistant tool assistant user"
    assert roles(server.requests[-1]) == "system user assistant user"


async def test_a_long_chat_keeps_its_latest_turns(app, server):
    for number in range(memory.TURNS + 3):
        await app.run(CHAT, str(number), thread="chat")
    assert [message["content"] for message in server.requests[-1].messages[::2]] == [
        str(number) for number in range(2, memory.TURNS + 3)
    ]


@pytest.mark.parametrize("room", range(0, 700, 100))
async def test_trimming_never_parts_a_call_from_its_result(app, server, monkeypatch, room):
    monkeypatch.setattr(memory, "CHARACTERS", room)
    server.script = provider(
        "vllm", lambda request: "Added" if request.results[1:] else calls(("add", {"a": 1, "b": 2}))
    )
    for message in ("One", "Two", "Three", "Four"):
        assert (await app.run(flow(adding()), message, thread="chat")).output == "Added"
    assert "Three" in server.requests[-1].text
    assert "One" not in server.requests[-1].text


async def test_one_huge_turn_is_shortened_but_the_new_message_is_not(app, server):
    huge = "start " + "x" * 200_000 + " end"
    for _ in range(2):
        await app.run(CHAT, huge, thread="chat")
    earlier, _, new = (message["content"] for message in server.requests[-1].messages)
    assert new == huge
    assert (earlier[:5], earlier[-3:]) == ("start", "end")
    assert len(earlier) < memory.CHARACTERS / 2


async def test_a_model_with_a_small_context_gets_fewer_turns(app, server):
    too_long = Failure(400, "the request exceeds the available context size, try increasing it")
    server.script = lambda request: too_long if len(request.messages) > 5 else "Fine"
    for number in range(8):
        result = await app.run(CHAT, f"m{number}", thread="chat")
        assert (result.output, result.usage.model_calls) == ("Fine", 1)
    assert server.requests[-1].text.endswith("m6\nFine\nm7")
