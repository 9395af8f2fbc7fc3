"""A server and worker processes that share nothing but PostgreSQL."""

import asyncio
from contextlib import ExitStack
from itertools import chain, count, repeat

import psycopg
import pytest

from flowloom.runner import Overloaded
from tests.support.commands import command
from tests.support.forked import Forked
from tests.support.harness import flow, group, harness, llm, text
from tests.support.model_server import Reply
from tests.support.outside import until, wait_until
from tests.support.server import model_settings
from tests.support.workers import Worker

pytestmark = pytest.mark.anyio


@pytest.fixture
def worker(tmp_path, postgres_url, outside):
    """Starts one more. A worker counts as lost after two silent seconds."""
    settings = {**model_settings(outside.url), "FLOWLOOM_PRIVATE_HOSTS": "127.0.0.1", "FLOWLOOM_WORKER_TIMEOUT": "2"}
    numbers = count()
    with ExitStack() as stack:
        yield lambda *options, **more: stack.enter_context(
            Worker(tmp_path / f"worker-{next(numbers)}", postgres_url, *options, **settings | more)
        )
    assert not [log for log in map(lambda path: path.read_text(), tmp_path.glob("worker-*/log")) if "Traceback" in log]


@pytest.fixture
async def app(home, postgres_url):
    async with harness(home, database_url=postgres_url, queue=True, max_runs=12) as opened:
        yield opened


async def events_of(app, run_id):
    return [event async for batch in app.studio.runs.watch(run_id) for event in batch]


def remembering(step_id):
    return {"id": step_id, "type": "set", "name": "said", "value": "{{ chat.said }}{{ input }}"}


async def test_streaming_stop_approvals_and_order_across_processes(app, outside, worker):
    runs, patient = app.studio.runs, {"FLOWLOOM_WORKER_TIMEOUT": "60"}
    in_order = flow(llm("a", "{{ input }}"), remembering("keep"), text("all", "{{ chat.said }}"))
    queued = [await app.start(in_order, letter, thread="t\0") for letter in "abcdefghijk\0"]
    assert runs.picture(queued[0]).queued and not runs.live
    with pytest.raises(Overloaded):
        await app.start(in_order, "one too many")
    await runs.stop(queued[1])
    for each in [worker(**patient), worker(**patient)]:
        await asyncio.to_thread(each.ready)
    assert (await runs.wait(queued[-1])).output == "acdefghijk\0"

    asking = group("g", one=[{"id": "ok", "type": "approval"}, outside.post("send")], two=[llm("slow", "slow")])
    gate = outside.gate("slow")
    run_id = await app.start(flow(asking), "draft")
    await until(lambda: any("question" in entry.detail for entry in runs.picture(run_id).entries))
    early = asyncio.create_task(app.answer(app.studio.history.result(run_id)))
    await until(lambda: not app.studio.history.questions(run_id))
    gate.set()
    assert (await early).output == {"one": {"sent": "send"}, "two": "slow"}
    waiting = await app.run(flow({"id": "ok", "type": "approval"}), "draft")
    assert (await app.answer(waiting, value="edited")).output == "edited"

    outside.script = lambda request: Reply(["Once", " upon", *[" and on"] * 600], pause=0.1)
    run_id = await app.start(flow(text("first", "x"), llm("story", "x")))
    watching = asyncio.create_task(events_of(app, run_id))
    await until(lambda: runs.picture(run_id).writing.get("story", "").startswith("Once upon and on"))
    await runs.stop(run_id)
    events = await watching
    assert [event["text"] for event in events if event["type"] == "token"][:2] == ["Once", " upon"]
    assert {event.get("step"): event["status"] for event in events if "status" in event} == {
        "first": "done",
        "story": "stopped",
        None: "stopped",
    }
    assert await asyncio.to_thread(outside.hung_up.wait, 30)
    outside.script = lambda request: "The end."
    assert (await app.resume(await runs.wait(run_id))).output == "The end."


async def test_another_worker_finishes_a_killed_workers_runs_and_asks_about_effects(app, outside, worker):
    runs, doomed = app.studio.runs, worker()
    outside.hang |= {"b 1", "pay"}
    steps = flow(
        llm("a", "a {{ input }}"), llm("b", "b {{ input }}"), remembering("keep"), text("t", "{{ chat.said }}")
    )
    first, second = [await app.start(steps, number, thread="t") for number in "12"]
    paying = await app.start(flow(outside.post("pay")))
    watching = asyncio.create_task(events_of(app, first))
    await outside.reached("b 1")
    await outside.reached("pay")
    doomed.kill()
    worker()
    assert [(await runs.wait(run_id)).output for run_id in (first, second)] == ["1", "12"]
    assert [event["step"] for event in await watching if event.get("status") == "done" and "step" in event] == [
        *("a", "b", "keep", "t")
    ]
    doubt = await runs.wait(paying)
    assert doubt.status == "waiting" and outside.seen == {"a 1": 1, "b 1": 2, "a 2": 1, "b 2": 1, "pay": 1}
    assert (await app.answer(doubt)).output == {"sent": "pay"}


async def test_a_frozen_worker_that_wakes_changes_nothing_and_works_on(app, outside, worker):
    runs, sleeper = app.studio.runs, worker()
    answers, gates = chain(["stale"], repeat("fresh")), {"stale": outside.gate("stale"), "fresh": outside.gate("fresh")}
    usual = outside.script

    def script(request):
        if "messages" in request and request.last == "draft":
            request.messages[-1]["content"] = next(answers)
        return usual(request)

    outside.script = script
    keep = {"id": "keep", "type": "set", "name": "draft"}
    run_id = await app.start(flow(llm("a", "draft"), keep, outside.post("send", "sent {{ a }}")), thread="t")
    after = await app.start(flow(text("t", "{{ chat.draft }}"), keep), thread="t")
    await outside.reached("stale")
    sleeper.freeze()
    gates["stale"].set()
    other = worker()
    await outside.reached("fresh")
    sleeper.wake()
    # With the other one frozen in its turn, only the sleeper can do this.
    other.freeze()
    assert (await app.run(flow(text("t", "awake")))).output == "awake"
    other.wake()
    gates["fresh"].set()
    assert (await runs.wait(run_id)).state == {"a": "fresh", "keep": "fresh", "send": {"sent": "sent fresh"}}
    assert (await runs.wait(after)).output == "fresh"
    assert (outside.seen["sent fresh"], outside.seen["sent stale"]) == (1, 0)


async def test_a_worker_outlasts_a_restart_of_postgres_and_hands_back_its_runs_when_told_to_stop(
    app, outside, worker, postgres
):
    leaving = await asyncio.to_thread(worker("--grace=0", FLOWLOOM_WORKER_TIMEOUT="600").ready)
    await asyncio.to_thread(postgres.stop)
    await asyncio.to_thread(postgres.start)
    outside.hang.add("b")
    run_id = await app.start(flow(llm("a", "a"), llm("b", "b")))
    await outside.reached("b")
    leaving.process.terminate()
    assert await asyncio.to_thread(leaving.process.wait, 60) == 0
    assert app.studio.runs.picture(run_id).queued
    worker(FLOWLOOM_WORKER_TIMEOUT="600")
    assert (await app.studio.runs.wait(run_id)).output == "b"
    assert outside.seen == {"a": 1, "b": 2}


def test_a_worker_goes_on_with_its_heartbeats_after_one_has_failed(worker, postgres_url):
    worker().ready()
    last_beat = "SELECT max(last_heartbeat) FROM procrastinate_workers"
    cut = """SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity
        WHERE wait_event_type = 'Lock' AND datname = current_database() AND query LIKE '%update_heartbeat%'"""
    with psycopg.connect(postgres_url, autocommit=True) as looking, psycopg.connect(postgres_url) as holding:
        wait_until(lambda: looking.execute(last_beat).fetchone()[0])
        [held] = holding.execute("SELECT last_heartbeat FROM procrastinate_workers FOR UPDATE").fetchone()
        wait_until(lambda: looking.execute(cut).fetchone()[0])
        holding.rollback()
        wait_until(lambda: looking.execute(last_beat).fetchone()[0] > held, 20)


def test_a_command_says_that_it_waits_for_a_worker(tmp_path, postgres_url):
    settings, log = {"FLOWLOOM_DATABASE_URL": postgres_url, "FLOWLOOM_QUEUE": "true"}, tmp_path / "log"
    running = Forked(["run", "gallery:calculator", "1 + 1"], tmp_path, settings, log)
    try:
        wait_until(lambda: "start one with `flowloom worker`" in log.read_text())
    finally:
        running.kill()


def test_the_queue_says_what_it_needs():
    assert "FLOWLOOM_QUEUE=true" in command("worker").stderr
    assert "needs PostgreSQL" in command("worker", FLOWLOOM_QUEUE="true").stderr
