import threading

import pytest

from builder.header import BadInput
from flowloom.flows import Conflict
from nodes_library.questions import Answer
from tests.support.harness import flow, group, harness, llm, text
from tests.support.model_server import Failure, ModelServer

pytestmark = pytest.mark.anyio


def approval(step_id, **settings):
    return {"id": step_id, "type": "approval", "message": "OK?", **settings}


async def test_a_waiting_run_outlasts_a_restart_an_edit_and_a_new_message(home):
    with ModelServer() as model:
        async with harness(home, model.url) as app:
            inner = app.studio.flows.create(flow(text("mark", "{{ input }}!"), name="Inner"))
            saved = app.studio.flows.create(
                flow(llm("draft", "{{ input }}"), approval("ok"), {"id": "send", "type": "flow", "flow": inner.id})
            )
            first = await app.run(saved.id, "one", thread="t")
            second = await app.run(saved.id, "two", thread="t")
            app.studio.flows.save(saved.id, flow(text("renamed", "changed")), 1)
            app.studio.flows.delete(inner.id)
        async with harness(home, model.url) as app:
            assert (await app.answer(second, value="edited")).output == "edited!"
            assert (await app.answer(first)).output == "one!"
            assert (await app.run(saved.id, "three", thread="t")).output == "changed"
        assert len(model.requests) == 2


async def test_a_rejection_ends_the_run_and_its_other_questions(app):
    waiting = await app.run(flow(group("g", a=[approval("a")], b=[approval("b")]), text("after", "x")))
    rejected = await app.answer(waiting, approved=False, comment="too long")
    assert (rejected.status, rejected.state, rejected.waiting) == ("rejected", {}, [])
    assert "too long" in rejected.error
    with pytest.raises(Conflict, match="rejected"):
        await app.answer(waiting, 1)
    assert (await app.resume(rejected)).status == "rejected"


async def test_questions_in_a_map_are_each_answered_by_themselves(app):
    each = {"id": "each", "type": "for_each", "concurrency": 1, "steps": [approval("ok", on_reject="continue")]}
    result = await app.run(flow(each), "a\nb\nc")
    assert [question.value for question in result.waiting] == ["a", "b", "c"]
    earlier, result = result, await app.answer(result, 1, approved=False, comment="no")
    with pytest.raises(Conflict, match="already"):
        await app.answer(earlier, 1)
    result = await app.answer(await app.answer(result, 1, value="C"))
    assert [list(verdict.values()) for verdict in result.output] == [
        [True, "a", ""],
        [False, "b", "no"],
        [True, "C", ""],
    ]


async def test_an_answer_does_not_retry_an_unrelated_failure(home):
    with ModelServer(lambda request: Failure(400)) as model:
        async with harness(home, model.url) as app:
            result = await app.answer(await app.run(flow(group("g", a=[approval("ok")], b=[llm("bad", "x")])), "m"))
        assert len(model.requests) == 1
    assert (result.status, result.state) == ("failed", {"ok": "m"})
    assert "'bad'" in result.error


async def test_a_question_shows_at_once_and_an_early_answer_is_kept(home):
    answered = threading.Event()
    with ModelServer(lambda request: "slow" if answered.wait(30) else "too late") as model:
        async with harness(home, model.url) as app:
            runs = app.studio.runs
            run_id = await app.start(flow(group("g", a=[approval("ok")], b=[llm("b", "x")])), "m")
            async for events in runs.watch(run_id):
                for event in (each for each in events if each["type"] == "question"):
                    await runs.answer(run_id, event["id"], Answer())
                    answered.set()
            assert (await runs.wait(run_id)).output == {"a": "m", "b": "slow"}
        assert len(model.requests) == 1


async def test_the_next_message_in_the_chat_is_the_reply_to_a_question(app):
    document = flow(
        {"id": "city", "type": "ask", "message": "Where, for {{ input }}?"}, text("out", "{{ input }} in {{ city }}")
    )
    waiting = await app.run(document, "weather", thread="t")
    assert waiting.waiting[0].message == "Where, for weather?"
    with pytest.raises(BadInput, match="needs a reply"):
        await app.answer(waiting)
    done = await app.run(document, "Oslo", thread="t")
    assert (done.run, done.output) == (waiting.run, "weather in Oslo")


async def test_a_question_inside_an_included_flow_inside_a_loop(app):
    inner = app.studio.flows.create(flow(approval("ok"), text("more", "{{ previous }}+")))
    loop = {
        "id": "loop",
        "type": "repeat",
        "max_rounds": 2,
        "steps": [{"id": "call", "type": "flow", "flow": inner.id}],
    }
    second = await app.answer(await app.run(flow(loop), "x"))
    assert [question.value for question in second.waiting] == ["x+"]
    assert (await app.answer(second)).output == "x++"


async def test_stopping_a_waiting_run_closes_its_questions(app):
    waiting = await app.run(flow(approval("ok")))
    await app.studio.runs.stop(waiting.run)
    assert (app.studio.history.result(waiting.run).status, app.studio.history.result(waiting.run).waiting) == (
        "stopped",
        [],
    )
    assert (await app.resume(waiting)).waiting == waiting.waiting
