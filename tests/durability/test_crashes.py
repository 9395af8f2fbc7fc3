"""Runs go on by themselves when the server is back."""

import pytest

from benchmarks import kills
from flowloom.runner.options import RunOptions
from nodes_library.questions import Answer
from tests.support.commands import command, result
from tests.support.forked import ForkedServer
from tests.support.harness import flow, group, harness, llm, text
from tests.support.outside import until, wait_until
from tests.support.server import model_settings
from tests.support.tools import refusal

pytestmark = pytest.mark.anyio


def test_kills_at_random_moments_lose_nothing_and_repeat_nothing(tmp_path):
    tally = kills.measure(tmp_path, kills=5, seed=1)
    assert tally["faults"] == [] and tally["saves"] and tally["runs"]


async def test_after_a_shutdown_a_chat_goes_on_in_order_and_only_under_a_server(home, outside, database_url):
    keep = {"id": "keep", "type": "set", "name": "said", "value": "{{ chat.said }}{{ input }}"}
    document = flow(llm("a", "a {{ input }}"), llm("b", "b {{ input }}"), keep, text("all", "{{ chat.said }}"))
    outside.hang |= {"b 1", "b trial", "b unwanted"}
    async with harness(home, outside.url, database_url=database_url) as app:
        chat = [await app.start(document, number, thread="t") for number in "123"]
        trial = await app.start(document, "trial", options=RunOptions(origin="test", scratch_shop=True))
        unwanted = await app.start(document, "unwanted")
        for prompt in ("b 1", "b trial", "b unwanted"):
            await outside.reached(prompt)
    async with harness(home, outside.url, database_url=database_url) as app:
        runs = app.studio.runs
        assert not runs.live and {app.studio.history.run(run_id).status for run_id in chat} == {"failed"}
        await runs.stop(unwanted)
        await app.studio.serve()
        assert [(await runs.wait(run_id)).output for run_id in chat] == ["1", "12", "123"]
        assert [(await runs.wait(run_id)).status for run_id in (trial, unwanted)] == ["stopped", "stopped"]
    assert (outside.seen["a 1"], outside.seen["b 1"], outside.seen["a 2"]) == (1, 2, 1)


async def test_a_visitors_run_keeps_its_own_shop_over_a_wait_and_a_shutdown(home, outside):
    order = {"id": "order", "type": "tool", "tool": "create_order", "arguments": {"product": "keyboard"}}
    pay = {"id": "pay", "type": "tool", "tool": "pay_order", "arguments": {"order_id": "{{ order.order_id }}"}}
    ship = pay | {"id": "ship", "tool": "confirm_delivery"}
    document = flow(order, {"id": "ok", "type": "approval"}, pay, llm("slow", "slow"), ship)
    outside.hang.add("slow")
    async with harness(home, outside.url) as app:
        waiting = await app.run(document, options=RunOptions(origin="link", scratch_shop=True))
        await app.studio.runs.answer(waiting.run, waiting.waiting[0].id, Answer())
        await outside.reached("slow")
    async with harness(home, outside.url) as app:
        await app.studio.serve()
        assert (await app.studio.runs.wait(waiting.run)).output["status"] == "shipped"
        assert "not found" in await refusal(app, "get_order_detail", order_id=waiting.state["order"]["order_id"])


async def test_a_kept_value_outlasts_an_answer_that_comes_while_another_branch_runs(home, outside):
    gate, keep = outside.gate("slow"), {"id": "keep", "type": "set", "name": "kept", "value": "yes"}
    both = group("g", one=[{"id": "ok", "type": "approval"}], two=[llm("slow", "slow")])
    async with harness(home, outside.url) as app:
        run_id = await app.start(flow(keep, both, text("t", "{{ chat.kept }}")))
        [question] = await until(lambda: app.studio.history.questions(run_id))
        await app.studio.runs.answer(run_id, question.id, Answer())
        gate.set()
        assert (await app.studio.runs.wait(run_id)).output == "yes"


async def test_a_run_that_keeps_taking_the_server_down_is_left_to_a_person(home, outside):
    run_id = None
    for times in range(1, 7):
        outside.hang.add("poison")
        async with harness(home, outside.url) as app:
            await app.studio.serve()
            run_id = run_id or await app.start(flow(llm("a", "poison")))
            await outside.reached("poison", times)
    async with harness(home, outside.url) as app:
        await app.studio.serve()
        given_up = await app.studio.runs.wait(run_id)
        assert "went down 6 times" in given_up.error
        assert (await app.resume(given_up)).output == "poison"


async def test_stopping_a_message_that_waits_its_turn_lets_no_later_one_overtake(home, outside):
    gate = outside.gate("1")
    async with harness(home, outside.url) as app:
        document = flow(llm("a", "{{ input }}"))
        first, second, third = [await app.start(document, number, thread="t") for number in "123"]
        await app.studio.runs.stop(second)
        await app.run(document, "another chat")
        assert "3" not in outside.seen
        gate.set()
        assert [(await app.studio.runs.wait(run_id)).output for run_id in (first, third)] == ["1", "3"]


def test_a_killed_server_on_postgres_asks_about_its_effect_and_the_command_line_answers(home, outside, postgres_url):
    settings = {"FLOWLOOM_DATABASE_URL": postgres_url, "FLOWLOOM_PRIVATE_HOSTS": "127.0.0.1"}
    outside.hang.add("pay")
    with ForkedServer(home, **model_settings(outside.url), **settings) as server:
        saved = server.api.post("/flows", json=flow(llm("a", "a"), outside.post("pay"))).json()
        run_id = server.run(saved["id"], "x", background=True)["run"]
        wait_until(lambda: outside.seen["pay"])
        server.restart(kill=True)
        wait_until(lambda: server.api.get(f"/runs/{run_id}").json()["status"] == "waiting")
    assert outside.seen == {"a": 1, "pay": 1}
    assert f"Do it again: flowloom resume {run_id} --approve" in command("resume", run_id, **settings).stdout
    assert result("resume", run_id, "--approve", **settings)["output"] == {"sent": "pay"}
