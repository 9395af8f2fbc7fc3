"""A rerun sees the chat as its original did, and leaves the chat alone."""

import pytest

from flowloom.flows import NotFound
from storage.tables import runs
from tests.support.harness import flow, llm, text

pytestmark = pytest.mark.anyio

COUNT = {"id": "count", "type": "set", "name": "n", "value": "{{ chat.n | default: 0 | plus: 1 }}"}
COUNTING = flow(llm("before", "was {{ chat.n }}"), COUNT, llm("after", "{{ input }} {{ chat.n }}", memory=True))


async def test_memory_and_values_are_those_of_the_original(app, model):
    results = [await app.run(COUNTING, message, thread="t") for message in ("one", "two", "three")]
    original = model.requests[3].messages
    again = results[1]
    for step, model_calls in (("after", 1), ("count", 1), ("before", 2), ("after", 1)):
        again = await app.rerun(again, step, COUNTING)
        assert (again.state, again.usage.model_calls) == (results[1].state, model_calls)
        assert model.requests[-1].messages == original
    assert (await app.alone(results[1], "after", COUNTING)).output == "<two 2>"
    assert [app.open(run).given("before")["chat.n"] for run in (*results, again)] == [None, 1, 2, 1]
    assert (await app.run(COUNTING, "four", thread="t")).output == "<four 4>"
    assert [message["content"] for message in model.requests[-1].messages[:-1:2]] == ["one", "two", "three"]


async def test_a_changed_value_reaches_the_steps_that_read_it(app):
    first = await app.run(flow(COUNT, llm("reads", "{{ chat.n }}"), llm("other", "x"), llm("z", "z")), thread="t")
    await app.rerun(
        first, "z", flow({**COUNT, "value": 7}, llm("reads", "{{ chat.n }}"), llm("other", "x"), llm("z", "z"))
    )
    assert app.asked == ["7", "z"]
    assert app.studio.history.chats.values("file:test", "t") == {"n": 1}


async def test_an_included_flows_values_carry_on_from_its_reused_rounds(app):
    app.studio.flows.create(flow(COUNT, text("says", "{{ chat.n }}"), name="Counter"))
    sub = {"id": "sub", "type": "flow", "flow": "Counter"}
    document = flow({"id": "loop", "type": "repeat", "max_rounds": 3, "steps": [sub]})
    results = [await app.run(document, thread="t") for _ in range(3)]
    again = await app.rerun(results[1], "loop[3]/sub", document)
    assert again.output == results[1].output == 6
    assert "reused" in app.entries(again)["loop[2]/sub", ""].detail


async def test_a_waiting_rerun_keeps_its_values_and_says_so_if_the_chat_is_gone(app):
    document = flow(COUNT, {"id": "ok", "type": "approval"}, text("says", "{{ chat.n }}"))
    first = await app.answer(await app.run(document, thread="t"))
    assert (await app.answer(await app.rerun(first, "ok", document))).output == 1
    waiting = await app.rerun(first, "ok", document)
    await app.studio.runs.delete_chat("file:test", "t")
    assert "forked from has been deleted" in (await app.answer(waiting)).error
    with pytest.raises(NotFound, match="has been deleted"):
        await app.rerun(waiting, "ok", document)


async def test_values_are_known_after_the_runs_that_kept_them_are_gone(app):
    results = [await app.run(COUNTING, message, thread="t") for message in ("one", "two", "three")]
    with app.studio.database.transaction() as connection:
        connection.execute(runs.delete().filter_by(id=results[0].run))
    assert (await app.rerun(results[1], "before", COUNTING)).state == results[1].state
