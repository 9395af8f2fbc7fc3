"""What a stored run shows: the list, each step's input and cost, the state along the way, previews and comparisons."""

import threading
from dataclasses import replace

import pytest
from sqlalchemy import event

from flowloom.debugging.comparing import compare
from flowloom.debugging.preview import preview_template
from flowloom.debugging.reruns import Reruns
from flowloom.debugging.stored import Spent, StoredRuns
from flowloom.debugging.timeline import bars
from flowloom.runner.options import RunOptions
from nodes_library.connection import Connection
from storage.tables import journal, runs
from tests.support.harness import flow, group, harness, llm, text
from tests.support.model_server import calls

pytestmark = pytest.mark.anyio

LOOP = {
    "id": "loop",
    "type": "repeat",
    "max_rounds": 2,
    "steps": [text("draft", "d{{ previous }}{{ round }}")],
    "between": [text("fix", "f{{ item.name }}")],
}
NESTED = flow({"id": "each", "type": "for_each", "items": [{"name": "x"}, {"name": "y"}], "steps": [LOOP]})


async def test_pages_leave_out_tests_and_lose_no_run_of_the_same_moment(app):
    first = await app.run(flow(llm("a", "a")), "m" * 1000)
    tested = await app.run(flow(llm("a", "a")), options=RunOptions(origin="test"))
    stored, lists = app.studio.history.run(first.run), app.studio.part(StoredRuns).lists
    copies = [vars(replace(stored, id=f"0{n:02}", status="failed" if n == 7 else "done")) for n in range(24)]
    with app.studio.database.transaction() as connection:
        connection.execute(runs.insert(), copies)
    seen = []
    while page := lists.page("file:test", 10, seen[-1].cursor if seen else None):
        seen += page
    assert [line.id for line in seen] == [first.run, *(row["id"] for row in reversed(copies))]
    assert (len(seen[0].message), seen[0].model_calls, seen[0].tokens, seen[0].cost) == (300, 1, 7, None)
    assert [line.id for line in lists.page("file:test", 10, status="failed")] == ["007"]
    assert app.open(tested).steps[0].output == "<a>"


async def test_a_page_is_read_from_an_index(app):
    await app.run(flow(text("a", "a")))
    engine, sent = app.studio.database.engine, []
    event.listen(engine, "before_cursor_execute", lambda _, __, query, values, *___: sent.append((query, values)))
    app.studio.part(StoredRuns).lists.page("file:test", 10, (2e9, "z"), "done")
    with engine.connect() as connection:
        plans = [
            str(connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {q}", v).all()) for q, v in list(sent) if "SELECT" in q
        ]
    assert "runs_by_flow (flow=? AND started<?)" in plans[0]
    assert not any("SCAN" in plan for plan in plans)


async def test_input_is_derived_for_each_item_and_round(app):
    opened = app.open(await app.run(NESTED))
    assert opened.given("each[2]/loop[1]/draft") == {"previous": {"name": "y"}, "round": 1}
    assert opened.given("each[2]/loop[1]/fix") == {"item.name": "y"}
    assert opened.given("each[1]/loop[2]/draft") == {"previous": "fx", "round": 2}
    assert [opened.label(entry.key) for entry in opened.laps("fix")] == [
        "fix (item 1, round 1)",
        "fix (item 2, round 1)",
    ]


async def test_each_request_of_an_agent_is_put_together_exactly(app, model):
    model.script = lambda request: calls(("multiply", {"a": 6, "b": 7})) if len(request.results) < 2 else "42"
    agent = {"id": "agent", "type": "agent", "instructions": "Add up.", "tools": ["multiply"], "memory": True}
    await app.run(flow(agent), "one", thread="t")
    model.requests.clear()
    opened = app.open(await app.run(flow(agent), "two", thread="t"))
    assert [opened.request(entry) for entry in opened.entries if entry.model_calls] == model.requests
    assert len(model.requests) == 3


async def test_the_timeline_shows_what_ran_at_once_without_the_wait_for_a_person(app, model):
    together = threading.Barrier(2, timeout=30)
    model.script = lambda request: str(together.wait())
    document = flow(group("both", left=[llm("a", "a"), {"id": "ok", "type": "approval"}], right=[llm("b", "b")]))
    waiting = await app.run(document)
    with app.studio.database.transaction() as connection:
        connection.execute(journal.update().values(started=journal.c.started - 86400))
    spans = {bar.entry.step: bar.span for bar in bars(app.open(await app.answer(waiting)))}
    assert list(spans) == ["both", "a", "ok", "b"]
    assert max(spans["a"][0], spans["b"][0]) < min(spans["a"][1], spans["b"][1])
    assert spans["both"][0] <= spans["a"][0] < spans["ok"][1] <= spans["both"][1] < 3600


async def test_cost_adds_up_over_a_block_and_counts_only_new_calls(app, model):
    app.studio.connections.save(
        Connection(name="priced", base_url=model.url, model="scripted", input_price=1e6, output_price=2e6)
    )
    paid = [llm(name, name, connection="priced") for name in "abc"]
    document = flow(group("both", left=paid[:1], right=[paid[1], llm("free", "x")]), paid[2])
    first = await app.run(document)
    opened = app.open(first)
    assert [opened.spent(key) for key in ("a", "free", "both", None)] == [
        Spent(1, 5, 2, 9),
        Spent(1, 5, 2, None),
        Spent(3, 15, 6, 18),
        Spent(4, 20, 8, 27),
    ]
    await app.rerun(first, "c", document)
    assert [line.cost for line in app.studio.part(StoredRuns).lists.page("file:test", 5)] == [9, 27]


async def test_stepping_shows_the_state_and_statuses_of_each_moment(app):
    opened = app.open(await app.run(flow(LOOP | {"between": []}, text("last", "!")), "m"))
    assert [entry.key for entry in opened.steps] == ["loop[1]/draft", "loop[2]/draft", "loop", "last"]
    assert [opened.state_after(index) for index in (0, 2)] == [{"draft": "dm1"}, {"draft": "ddm12", "loop": "ddm12"}]
    statuses = [{event["step"]: event["status"] for event in opened.events_after(index)} for index in (0, 3)]
    assert statuses == [{"draft": "done", "loop": "running"}, dict.fromkeys(("draft", "loop", "last"), "done")]


async def test_a_preview_fills_todays_template_with_the_runs_values(app):
    run = (await app.run(flow(text("a", "A"), LOOP | {"between": []}), "m")).run
    today = flow(text("first", "A"), LOOP | {"between": []}, text("new", ""), text("newer", ""))

    def preview(*where):
        return preview_template(app.studio, run, today, *where)

    assert preview("draft", "{{ first }} {{ round }} {{ previous }} {{ draft }}") == "A 2 dA1 dA1"
    assert preview("loop", "{{ draft }} {{ rounds | size }}", "result") == "ddA12 2"
    assert preview("new", "{{ input }} {{ previous }}") == "m ddA12"
    assert (preview("newer", "{{ previous }}"), preview("newer", "{{ input }}")) == (None, "m")


async def test_two_runs_line_up_across_renames_and_removed_steps(app):
    first = await app.run(flow(text("a", "A"), llm("gone", "g"), text("b", "{{ a }}"), text("c", "C")))
    second = await app.run(flow(text("one", "A"), text("b", "{{ one }}!"), text("c", "C"), {"id": "z", "type": "end"}))
    assert [(pair.label, pair.verdict, pair.settings) for pair in compare(app.open(first), app.open(second))] == [
        ("one", "same", []),
        ("gone", "only_first", []),
        ("b", "differs", ["text"]),
        ("c", "same", []),
        ("z", "only_second", []),
    ]


async def test_lists_and_reruns_work_on_each_database_with_any_character(home, model, database_url):
    document = flow({"id": "keep", "type": "set", "name": "n"}, llm("a", "{{ chat.n }}"), llm("b", "{{ a }}"))
    async with harness(home, model.url, database_url=database_url) as app:
        first = await app.run(document, "x\0y", thread="t")
        again = await app.studio.part(Reruns).rerun(first.run, "a", output="\0", document=document)
        assert (await app.studio.runs.wait(again)).output == "<\0>"
        lists = app.studio.part(StoredRuns).lists
        (newest,) = lists.page("file:test", 1)
        (oldest,) = lists.page("file:test", 5, newest.cursor, "done")
        assert [(line.origin, line.model_calls, line.tokens) for line in (newest, oldest)] == [
            ("rerun", 1, 7),
            (None, 2, 14),
        ]


async def test_a_loop_that_waited_counts_each_stretch_and_no_wait(app):
    waiting = await app.run(
        flow(LOOP | {"steps": [text("draft", "d"), {"id": "ok", "type": "approval"}], "between": []})
    )
    with app.studio.database.transaction() as connection:
        connection.execute(journal.update().values(started=journal.c.started - 86400))
        connection.execute(journal.update().filter_by(key="loop", part="").values(seconds=600))
    opened = app.open(await app.answer(await app.answer(waiting)))
    assert 600 < opened.telling("loop").seconds < 1200
    assert opened.events_after(len(opened.steps) - 1)[-1]["seconds"] == opened.telling("loop").seconds
    assert max(bar.span[1] for bar in bars(opened)) < 600
    assert {event["step"]: event["status"] for event in opened.events_after(0)} == {"draft": "done", "loop": "running"}


async def test_the_blocks_around_the_step_that_failed_have_failed_too(app):
    bad = {"id": "bad", "type": "tool", "tool": "divide", "arguments": {"a": 1, "b": 0}}
    opened = app.open(await app.run(flow(LOOP | {"steps": [group("both", left=[bad])], "between": []})))
    statuses = {event["step"]: event["status"] for event in opened.events_after(opened.position["loop[1]/bad"])}
    assert statuses == dict.fromkeys(("bad", "both", "loop"), "failed")
