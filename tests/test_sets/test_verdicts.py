"""What makes a row pass or fail."""

import json

import pytest

from flowloom.test_sets.checks import BadCases
from flowloom.test_sets.trials import Trials
from tests.support.harness import flow, harness, llm, text
from tests.support.model_server import Failure, ModelServer
from tests.test_sets.flows import DESK, router, saved, tried

pytestmark = pytest.mark.anyio

ECHO = flow(text("echo", "{{ input }}"))


def outcomes(report):
    return [verdict.passed for verdict in report.verdicts]


async def test_answers_are_compared_as_conditions_compare_them(app):
    rows = [
        ({"input": "Hello There", "contains": "hello t"}, True),
        ({"input": "5.0", "equals": "5"}, True),
        ({"input": " YES ", "equals": "yes"}, True),
        ({"input": "yes please", "equals": "yes"}, False),
        ({"input": "abc", "contains": "{{ answer }}"}, False),
        ({"input": "abc", "contains": "b", "equals": "b"}, False),
        ({"input": "anything"}, True),
    ]
    report = await tried(app, ECHO, *(cells for cells, _ in rows))
    assert outcomes(report) == [passes for _, passes in rows]
    assert report.remarks == ["Rows that expect nothing, and so pass if the flow answers at all: 1."]


async def test_an_object_equals_its_json_however_that_is_spaced(app):
    many = flow(router("desk", "a", "b", pick="many"))
    report = await tried(app, many, *({"input": m, "equals": '{"b":"Went to b","a":"Went to a"}'} for m in ("ab", "a")))
    assert outcomes(report) == [True, False]


async def test_a_run_that_fails_or_waits_fails_its_row_and_nothing_stays_waiting(app):
    desk = router("desk", "order", "refund", otherwise=None)
    desk["branches"][1]["steps"] = [{"id": "allow", "type": "approval"}]
    report = await tried(app, flow(desk), {"input": "refund", "branch": "refund"}, {"input": "?"}, {"input": "order"})
    waited, failed, _ = report.verdicts
    assert outcomes(report) == [False, False, True]
    assert "waits for a person at step 'allow'" in waited.problems[0]
    assert "The router picked no branch" in failed.problems[0]
    assert app.studio.history.run(waited.run).status == "stopped"
    assert report.matrices[0].right == 1


async def test_a_message_past_the_limit_fails_only_its_row(app):
    report = await tried(app, ECHO, {"input": "a" * 1_000_001}, {"input": "a"})
    assert outcomes(report) == [False, True]
    assert "limit of 1 MB" in report.failed[0].problems[0]


async def test_inputs_come_from_their_columns_or_defaults(app):
    inputs = [{"name": "count", "type": "number"}, {"name": "unit", "default": "kg"}]
    document = flow(text("say", "{{ inputs.count | plus: 1 }} {{ inputs.unit }}"), inputs=inputs)
    report = await tried(app, document, {"inputs.count": "2"}, {"inputs.count": "4", "inputs.unit": "m"})
    assert [verdict.output for verdict in report.verdicts] == ["3 kg", "5 m"]
    with pytest.raises(BadCases, match=r"(?s)Row 1: .*needs a value for its input 'count'.*Row 2: .*must be a number"):
        await tried(app, document, {"input": "a"}, {"inputs.count": "many"})


async def test_an_unknown_branch_is_refused_before_anything_runs(app):
    flow_id = saved(app, DESK, {"input": "a", "branch": "order"}, *({"input": n, "branch": "refnd"} for n in "bc"))
    with pytest.raises(BadCases) as refusal:
        await app.studio.part(Trials).start(flow_id)
    assert str(refusal.value) == "Row 2: There is no branch 'refnd'. Did you mean 'refund'?"
    assert app.studio.history.runs.latest(flow_id, most=1) == app.studio.part(Trials).latest(flow_id) == []


async def test_every_row_has_a_sample_shop_of_its_own(app):
    orders = flow({"id": "orders", "type": "tool", "tool": "list_orders"})
    before = (await app.run(orders)).output
    unpaid = next(order["order_id"] for order in before if order["status"] == "unpaid")
    pay = {"id": "pay", "type": "tool", "tool": "pay_order", "arguments": {"order_id": unpaid}}
    report = await tried(app, flow(pay), *({"input": n} for n in "123"))
    assert outcomes(report) == [True] * 3
    assert (await app.run(orders)).output == before
    assert (await app.run(flow(pay))).status == "done"
    assert (await app.run(orders)).output != before


async def test_a_judge_passes_a_row_only_by_saying_so(home):
    answers = {
        "good": {"why": "Polite.", "grade": "pass"},
        "bad": {"why": "It is rude.", "grade": "fail"},
        "vague": "I would say that it passes.",
        "refused": Failure(401, "Wrong key."),
    }

    def script(request):
        if "criterion" not in request.system:
            return request.last
        return answers[json.loads(next(m for m in request.messages if m["role"] == "user")["content"])["answer"]]

    rows = [{"input": word, "criterion": "Is {{ polite }}"} for word in answers]
    with ModelServer(script) as model:
        async with harness(home, model.url) as app:
            report = await tried(app, flow(llm("say", "{{ input }}")), *rows, rows[0] | {"equals": "other"})
    good, bad, vague, refused, unequal = report.verdicts
    assert outcomes(report) == [True, False, False, False, False]
    assert bad.problems == ["The judge says: It is rude."]
    assert all("could not be judged" in verdict.problems[0] for verdict in (vague, refused))
    assert (good.model_calls, good.tokens, unequal.model_calls) == (2, 14, 1)
    assert any('"criterion": "Is {{ polite }}"' in request.text for request in model.requests)


async def test_a_criterion_without_a_model_is_refused(app):
    with pytest.raises(BadCases, match="Row 2 has a criterion, which takes a chat model"):
        await tried(app, ECHO, {"input": "a"}, {"input": "b", "criterion": "Polite"})
