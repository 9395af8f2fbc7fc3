"""Running a whole table: at once, stopped, interrupted, compared and cleared away."""

import asyncio
import threading
from dataclasses import replace

import pytest
from sqlalchemy import func, select

from flowloom.flows import Conflict
from flowloom.housekeeping import Housekeeping
from flowloom.test_sets import trials as trials_module
from flowloom.test_sets.cases import Cases
from flowloom.test_sets.running import AT_ONCE
from flowloom.test_sets.trials import Trials, baseline
from storage.tables import runs
from storage.tables.test_sets import cases, trials, verdicts
from tests.support.harness import flow, harness, llm
from tests.support.model_server import ModelServer, Reply
from tests.support.postgres import database_url, postgres, postgres_url  # noqa: F401
from tests.test_sets.flows import DESK, report_of, router, saved, tried

pytestmark = pytest.mark.anyio

ASKING = flow(llm("say", "{{ input }}"))
ROWS = [
    {"input": "order", "branch": "order"},
    {"input": "parcel", "branch": "order"},
    {"input": "=a", "branch": "other"},
]


def count(app, table):
    with app.studio.database.transaction() as connection:
        return connection.scalar(select(func.count()).select_from(table))


def edit(app, flow_id, document):
    app.studio.flows.save(flow_id, document, app.studio.flows.get(flow_id).revision)


async def test_rows_run_at_once_and_are_reported_in_order(home):
    together = threading.Barrier(AT_ONCE, timeout=60)

    def script(request):
        together.wait()
        return Reply(request.last, delay=0.2 if request.last == "0" else 0)

    with ModelServer(script) as model:
        async with harness(home, model.url) as app:
            report = await tried(app, ASKING, *({"input": str(n)} for n in range(AT_ONCE)))
    assert [verdict.output for verdict in report.verdicts] == [str(n) for n in range(AT_ONCE)]
    assert (report.model_calls, report.tokens) == (AT_ONCE, 7 * AT_ONCE)


async def test_a_busy_server_delays_rows_and_fails_none(home):
    async with harness(home, max_runs=1) as app:
        assert (await tried(app, DESK, *({"input": n} for n in "abc"))).passed == 3


@pytest.mark.parametrize("how", ["stop", "another process stops", "shutdown"])
async def test_stopping_keeps_the_finished_rows_and_ends_the_others(home, how):
    with ModelServer(lambda request: Reply("done", delay=0 if int(request.last) < 2 else 120)) as model:
        async with harness(home, model.url) as app:
            flow_id, tests = saved(app, ASKING, *({"input": str(n)} for n in range(40))), app.studio.part(Trials)
            trial = await tests.start(flow_id)
            with pytest.raises(Conflict):
                await tests.start(flow_id)
            while len(model.requests) < AT_ONCE + 2:  # noqa: ASYNC110
                await asyncio.sleep(0.02)
            if how == "stop":
                await tests.stop(trial.id)
            elif how == "another process stops":
                async with harness(home) as other:
                    assert other.studio.part(Trials).latest(flow_id)[0].status == "running"
                    await other.studio.part(Trials).stop(trial.id)
                await tests.wait()
        async with harness(home) as app:
            (trial,) = app.studio.part(Trials).latest(flow_id)
            assert (trial.status, trial.finished, bool(trial.error)) == ("stopped", 2, how == "shutdown")
            assert [verdict.input for verdict in app.studio.part(Trials).report(trial).verdicts] == ["0", "1"]
            statuses = [run.status for run in app.studio.history.runs.latest(flow_id, most=50)]
            assert sorted(statuses) == ["done"] * 2 + ["stopped"] * AT_ONCE


async def test_a_trial_whose_process_died_does_not_block_the_next(app):
    report, tests = await tried(app, DESK, *ROWS), app.studio.part(Trials)
    flow_id = report.trial.flow
    tests.store.add(
        replace(report.trial, id="cut", status="running", owner="gone", started=report.trial.started + 1e-3)
    )
    assert "shut down" in tests.latest(flow_id)[0].error
    assert (await report_of(app, flow_id)).trial.status == "done"


async def test_changes_are_counted_from_the_previous_version(app):
    flow_id, tests = saved(app, DESK, *ROWS), app.studio.part(Trials)
    first = await report_of(app, flow_id)
    changed = router("desk", "order", "refund")
    changed["branches"][0]["when"][0]["to"] = "parcel"
    edit(app, flow_id, flow(changed))
    app.studio.part(Cases).take(flow_id, [{"input": "new", "branch": "order"}])
    for _ in range(3):
        last = await report_of(app, flow_id)
    assert baseline(tests.latest(flow_id)) == first.trial
    changes = last.since(tests.report(first.trial))
    assert (changes.shared, changes.fixed[0].input, changes.broken[0].input) == (3, "parcel", "order")
    assert len(changes.fixed) == len(changes.broken) == 1


async def test_results_as_csv_keep_formulas_as_text(app):
    lines = (await tried(app, DESK, *ROWS)).as_csv().decode("utf-8-sig").splitlines()
    assert lines[0] == "row,input,branch,passed,went to,output,why,seconds,tokens"
    assert lines[2].startswith('2,parcel,order,no,other,Went to other,"Expected order, but it went to other.",')
    assert lines[3].startswith("3,'=a,other,yes,")


async def test_old_trials_and_their_runs_do_not_pile_up(home, database_url, monkeypatch):  # noqa: F811
    monkeypatch.setattr(trials_module, "VERSIONS_KEPT", 3)
    async with harness(home, database_url=database_url) as app:
        flow_id = saved(app, DESK, *ROWS)
        chat = await app.run(flow_id, "order")
        for version in (1, 2, 3, 4, 4, 4):
            edit(app, flow_id, DESK | {"description": str(version)})
            report = await report_of(app, flow_id)
        assert (count(app, trials), count(app, runs)) == (4, 2 * len(ROWS) + 1)
        assert app.studio.history.result(chat.run).status == "done"
        assert all(app.studio.history.run(verdict.run) for verdict in report.verdicts)
        app.studio.flows.delete(flow_id)
        app.studio.flows.purge(flow_id)
        assert [count(app, table) for table in (cases, trials, verdicts, runs)] == [0] * 4


async def test_results_outlast_the_removal_of_old_runs(app):
    flow_id = saved(app, DESK, *ROWS)
    await app.studio.part(Trials).start(flow_id)
    await app.studio.part(Trials).wait()
    assert await app.studio.part(Housekeeping).prune(0) == len(ROWS)
    report = app.studio.part(Trials).report(app.studio.part(Trials).latest(flow_id)[0])
    assert (report.passed, [verdict.run for verdict in report.verdicts]) == (2, [None] * 3)
