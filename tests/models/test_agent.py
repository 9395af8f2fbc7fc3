"""An agent's tool loop: errors, limits, approvals and resuming."""

import json
from dataclasses import asdict

import pytest

from nodes_library.errors import FlowloomError
from tests.support.harness import flow, harness, text
from tests.support.model_server import Failure, Reply, calls, in_turn

pytestmark = pytest.mark.anyio

ADD = ("add", {"a": 1, "b": 2})
MULTIPLY = ("multiply", {"a": 3, "b": 4})


def agent(**settings):
    return flow({"id": "helper", "type": "agent", "tools": ["add", "multiply", "divide"], **settings})


def then_report(*wanted):
    return lambda request: " | ".join(request.results) if request.results else calls(*wanted)


async def test_it_works_as_dropped(app, server):
    assert (await app.run(flow({"id": "a", "type": "agent", "memory": True}), "Hi")).output == "Hi"
    assert "tools" not in server.requests[0]


async def test_the_output_is_the_answer_and_the_calls_are_in_the_trace(app, server):
    server.script = then_report(ADD, MULTIPLY)
    result = await app.run(agent(), "Go")
    assert result.state == {"helper": "3 | 12"}
    entries = app.entries(result)
    assert entries["helper", "tool 1.2"].detail == {"tool": "multiply", "arguments": {"a": 3, "b": 4}}
    assert entries["helper", "tool 1.2"].output == {"result": 12}
    first, second = (entries["helper", f"model {n}"].detail for n in (1, 2))
    assert first["request"] == server.requests[0]
    assert first["request"]["messages"] + second["request"]["messages"] == server.requests[1].messages


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (("divide", {"a": 1, "b": 0}), "cannot be divided by zero"),
        (("add", {"a": 1}), "needs a value for 'b'"),
        (("add", '{"a": 1, '), "must be one JSON object"),
        (("add", '{"a": NaN, "b": 1}'), "must be one JSON object"),
        (("add", '{"a": 1e999, "b": 1}'), "must be one JSON object"),
        (("pay_order", {"order_id": "1003"}), "there is no tool 'pay_order'"),
    ],
)
async def test_a_bad_call_goes_back_to_the_model(app, server, call, told):
    server.script = then_report(call)
    assert told in (await app.run(agent(), "Go")).output
    assert isinstance(json.loads(server.requests[1].messages[1]["tool_calls"][0]["function"]["arguments"]), dict)


async def test_a_call_that_was_cut_off_is_not_run(app, server):
    server.script = lambda request: Reply(calls=[ADD], finish="length")
    result = await app.run(agent(), "Go")
    assert "cut off" in result.error
    assert ("helper", "tool 1.1") not in app.entries(result)


async def test_a_runaway_ends_at_its_limit_and_its_trace_grows_linearly(app, server):
    server.script = lambda request: calls(ADD)
    sizes = []
    for steps in (5, 50):
        result = await app.run(agent(max_steps=steps), "Go")
        assert f"limit of {steps} steps and still wanted to use add" in result.error
        assert result.usage.model_calls == steps
        sizes.append(len(json.dumps([asdict(entry) for entry in app.entries(result).values()])))
    assert sizes[1] < 12 * sizes[0]


async def test_resuming_repeats_no_model_call_and_no_tool_call(app, server):
    order = calls(("create_order", {"product": "Coffee maker"}))
    server.script = in_turn(order, Failure(402), calls(("check_inventory", {"product": "Coffee maker"})), "Done")
    failed = await app.run(agent(tools=["create_order", "check_inventory"]), "Go")
    assert failed.status == "failed"
    assert (await app.resume(failed)).output == "Done"
    assert server.requests[1] == server.requests[2]
    assert json.loads(server.requests[3].last)["stock"] == 4


async def test_calls_ask_at_once_and_each_is_answered_by_itself_across_a_restart(tmp_path, server):
    server.script = then_report(ADD, MULTIPLY, ("add", {"a": 5, "b": 5}), ("divide", {"a": 8, "b": 2}))
    async with harness(tmp_path, server.url) as app:
        result = await app.run(agent(approve=["add", "multiply"]), "Go")
        assert [(each.tool, each.value["a"]) for each in result.waiting] == [("add", 1), ("multiply", 3), ("add", 5)]
        assert [part for _, part in app.entries(result) if part.startswith("tool")] == ["tool 1.4"]
        result = await app.answer(result, 1, value={"a": 30, "b": 4})
    async with harness(tmp_path, server.url) as app:
        result = await app.answer(result, 1, approved=False, comment="Not fives.")
        assert (result.status, len(server.requests)) == ("waiting", 1)
        result = await app.answer(result)
        assert ("helper", "tool 1.3") not in app.entries(result)
    approved, edited, rejected, free = result.output.split(" | ")
    assert (approved, free) == ("3", "4")
    assert edited.startswith("120\n")
    assert '{"a": 30, "b": 4}' in edited
    assert "rejected" in rejected
    assert "Not fives." in rejected
    assert result.usage.model_calls == 2


async def test_every_new_call_asks_again(app, server):
    server.script = in_turn(calls(ADD), calls(ADD), "Done")
    result = await app.answer(await app.run(agent(approve=["add"]), "Go"))
    assert (result.status, len(result.waiting)) == ("waiting", 1)
    assert (await app.answer(result)).output == "Done"


@pytest.mark.parametrize(
    ("settings", "problem"),
    [({"tools": ["mutliply"]}, "Did you mean 'multiply'"), ({"approve": ["Add"]}, "not one of its tools")],
)
async def test_a_mistyped_tool_is_found_before_the_run(app, server, settings, problem):
    with pytest.raises(FlowloomError, match=problem):
        await app.run(agent(**settings), "Go")
    assert not server.requests


async def test_a_saved_flow_is_a_tool_that_can_wait_for_a_person(app, server):
    saved = app.studio.flows.create(flow({"id": "sure", "type": "approval"}, text("loud", "{{ input | upcase }}")))
    await app.studio.toolbox.save(
        {"kind": "flow", "name": "shout", "description": "Shout", "flow": saved.id}, app.studio.services
    )
    server.script = then_report(("shout", {"message": "hello"}), ADD)
    result = await app.run(agent(tools=["shout", "add"]), "Go")
    assert [(each.step, each.value) for each in result.waiting] == [("sure", "hello")]
    result = await app.answer(result)
    assert (result.output, result.usage.model_calls) == ("HELLO | 3", 2)
