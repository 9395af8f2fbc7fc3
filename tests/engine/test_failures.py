"""Branches side by side, failures, guards, Stop and going on."""

import asyncio
import threading
from collections import Counter

import pytest

from builder.header import BadInput
from builder.problems import FlowProblems
from tests.support.harness import flow, group, harness, llm, text
from tests.support.model_server import Events, Failure, ModelServer, Reply, in_turn

pytestmark = pytest.mark.anyio

REFUSED = Failure(400, "Not today.")


async def test_branches_that_wait_for_each_other_all_pass_and_a_slow_one_holds_up_no_other(home):
    all_three, fast_one_finished = threading.Barrier(3, timeout=30), threading.Event()

    def script(request):
        if request.last in "abc":
            all_three.wait()
        if request.last == "a":
            assert fast_one_finished.wait(30)
        if request.last == "third":
            fast_one_finished.set()
        return request.last

    both = group("g", a=[llm("a", "a")], b=[llm("b", "b"), llm("b2", "second"), llm("b3", "third")], c=[llm("c", "c")])
    with ModelServer(script) as model:
        async with harness(home, model.url) as app:
            assert (await app.run(flow(both))).output == {"a": "a", "b": "third", "c": "c"}


async def test_a_failed_branch_is_named_the_others_are_kept_and_resume_redoes_only_it(home):
    broken = [True]
    document = flow(
        group("g", bad=[llm("flaky", "x")], good=[llm("slow", "y"), llm("next", "z")]), llm("join", "{{ g }}")
    )
    with ModelServer(lambda r: REFUSED if r.last == "x" and broken else Reply(r.last, delay=0.05)) as model:
        async with harness(home, model.url) as app:
            failed = await app.run(document)
        assert (failed.status, failed.state) == ("failed", {"slow": "y", "next": "z"})
        assert "'flaky'" in failed.error and "Not today" in failed.error
        broken.clear()
        model.requests.clear()
        async with harness(home, model.url) as app:
            done = await app.resume(failed)
        assert [request.last for request in model.requests] == ["x", done.output]
    assert (done.run, done.output, done.error) == (failed.run, '{"bad": "x", "good": "z"}', None)
    assert done.usage.model_calls == 5


async def test_a_map_keeps_order_and_its_limit_and_resumes_only_failed_items(home):
    at_once, most, broken, lock = [0], [0], {"3"}, threading.Lock()

    def script(request):
        with lock:
            at_once[0] += 1
            most[0] = max(most[0], at_once[0])
        threading.Event().wait(0.2 if request.last == "1" else 0.02)
        with lock:
            at_once[0] -= 1
        return REFUSED if request.last in broken else request.last

    each = {"id": "each", "type": "for_each", "concurrency": 2, "steps": [llm("work", "{{ item }}")]}
    with ModelServer(script) as model:
        async with harness(home, model.url) as app:
            failed = await app.run(flow(each), "1\n2\n\n3\n4\n5")
            assert "'work'" in failed.error and "item 3 of 'each'" in failed.error
            broken.clear()
            done = await app.resume(failed)
        assert Counter(request.last for request in model.requests) == {"1": 1, "2": 1, "3": 2, "4": 1, "5": 1}
    assert (done.output, most[0], list(done.state)) == (list("12345"), 2, ["each"])


async def test_a_block_is_retried_without_its_finished_steps_and_a_fallback_takes_over(home):
    with ModelServer(in_turn("once", Failure(503), Events("second try", "text/plain"), REFUSED)) as model:
        async with harness(home, model.url, private_hosts="127.0.0.1") as app:
            call = {"id": "call", "type": "http", "method": "POST", "url": model.url, "json": {}}
            retried = group("g", only=[llm("a", "x"), call]) | {"retries": 1}
            result = await app.run(flow(retried, llm("b", "y", fallback="no {{ call }}")))
        assert len(model.requests) == 4
    assert (result.state["a"], result.output) == ("once", "no second try")


@pytest.mark.parametrize("around", [False, True])
async def test_a_time_limit_ends_the_call_and_names_the_step(home, around):
    slow = group("limited", only=[llm("a", "x")]) if around else llm("limited", "x")
    with ModelServer(lambda request: Reply("late", delay=60)) as model:
        async with harness(home, model.url) as app:
            result = await app.run(flow(slow | {"timeout": 0.3}))
    assert "'limited'" in result.error and "time limit of 0.3 s" in result.error


async def test_stop_ends_calls_in_flight_and_the_chat_goes_on(home):
    with ModelServer(in_turn("one", Reply("never", delay=60), "fine")) as model:
        async with harness(home, model.url) as app:
            document = flow(llm("a", "x"), group("g", only=[llm("b", "y")]))
            run_id = await app.start(document, thread="t")
            while len(model.requests) < 2:  # noqa: ASYNC110
                await asyncio.sleep(0.01)
            await app.studio.runs.stop(run_id)
            stopped = await app.studio.runs.wait(run_id)
            assert (stopped.status, stopped.state) == ("stopped", {"a": "one"})
            assert await asyncio.to_thread(model.hung_up.wait, 10)
            assert (await app.run(document, thread="t")).output == {"only": "fine"}
            assert (await app.resume(stopped)).state == {"a": "one", "g": {"only": "fine"}, "b": "fine"}


async def test_a_run_stopped_as_it_starts_does_not_stay_running(app):
    run_id = await app.start(flow(*(text(f"s{n}", "x") for n in range(50))))
    await app.studio.runs.stop(run_id)
    assert app.studio.history.run(run_id).status == "stopped"


async def test_end_lets_running_branches_finish_and_starts_nothing_after_them(home):
    both = group("g", quick=[{"id": "out", "type": "end", "text": "early"}, text("never", "x")], slow=[llm("a", "y")])
    with ModelServer(lambda request: Reply("kept", delay=0.1)) as model:
        async with harness(home, model.url) as app:
            result = await app.run(flow(both, text("after", "z")))
    assert (result.status, result.output, result.state) == ("done", "early", {"out": "early", "a": "kept"})


async def test_a_runaway_loop_ends_at_the_cap_on_model_calls(home):
    loop = {"id": "loop", "type": "repeat", "max_rounds": 1000, "steps": [llm("a", "x")]}
    with ModelServer() as model:
        async with harness(home, model.url) as app:
            result = await app.run(flow(loop, max_model_calls=3))
        assert len(model.requests) == 3
    assert "limit of 3 model calls" in result.error


async def test_limits_on_messages_items_and_outputs(app):
    with pytest.raises(BadInput, match="1 MB"):
        await app.run(flow(), "é" * 500_001)
    assert "10,000" in (await app.run(flow({"id": "each", "type": "for_each"}), "x\n" * 10_001)).error
    assert "10 MB" in (await app.run(flow(text("big", "{{ input }}" * 11)), "x" * 1_000_000)).error


async def test_without_a_model_the_error_offers_the_cure(app):
    result = await app.run(flow(llm("writer", "x")))
    assert "'writer'" in result.error and "built-in model" in result.error
    assert app.studio.history.run(result.run).cure == "connect_model"


async def test_included_flows_run_apart_and_never_include_themselves(app):
    flows = app.studio.flows
    inner = flows.create(
        flow(
            text("a", "{{ input }}{{ inputs.mark }}"),
            {"id": "e", "type": "end"},
            name="Inner",
            inputs=[{"name": "mark"}],
        )
    )
    call = {"id": "call", "type": "flow", "flow": "Inner", "inputs": {"mark": "!"}}
    outer = flows.create(flow(text("a", "hi"), call, text("out", "{{ a }} {{ call }}")))
    assert (await app.run(outer.id)).state == {"a": "hi", "call": "hi!", "out": "hi hi!"}
    flows.save(inner.id, flow({"id": "back", "type": "flow", "flow": outer.id}, name="Inner"), 1)
    with pytest.raises(FlowProblems, match="includes itself"):
        await app.run(outer.id)
