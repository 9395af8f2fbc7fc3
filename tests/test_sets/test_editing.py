"""Changing the saved table, and mending a router from the results."""

import pytest

from flowloom.editing import Editor
from flowloom.test_sets.cases import Cases
from flowloom.test_sets.examples import lesson_of, teach
from flowloom.test_sets.table import MOST_ROWS
from nodes_library.errors import FlowloomError
from tests.support.harness import flow, harness, text
from tests.support.model_server import ModelServer
from tests.test_sets.flows import DESK, report_of, saved, tried

pytestmark = pytest.mark.anyio


async def test_uploading_adds_what_is_new_or_replaces_everything(app):
    one, two, three = ({"input": n} for n in "123")
    flow_id, cases = saved(app, DESK, one, two), app.studio.part(Cases)
    assert cases.take(flow_id, [two, three]) == 1
    with pytest.raises(FlowloomError, match="at most 10,000 tests"):
        cases.take(flow_id, [{"input": "many"}] * (MOST_ROWS + 1), replace=True)
    assert list(cases.all(flow_id).values()) == [one, two, three]
    cases.take(flow_id, [three, one], replace=True)
    assert list(cases.all(flow_id).values()) == [three, one]


async def test_a_chat_message_is_added_once_with_its_inputs_and_route(app):
    inputs = [{"name": "gift", "type": "yes_no", "default": False}, {"name": "unit", "default": "kg"}]
    flow_id, cases = saved(app, DESK | {"inputs": inputs}), app.studio.part(Cases)
    run = app.studio.history.run((await app.run(flow_id, "My order", inputs={"gift": True})).run)
    assert cases.add_run(run) == {"input": "My order", "inputs.gift": "true", "branch": "order"}
    assert cases.add_run(run) is None
    assert (await report_of(app, flow_id)).passed == 1


async def test_an_example_is_what_the_router_read_and_leaves_the_wrong_branch(home):
    branches = [{"name": "order", "examples": ["Where is it?"]}, {"name": "refund", "examples": ["re: PARCEL", "Pay"]}]
    desk = {"id": "desk", "type": "parallel", "router": {"by": "model"}, "branches": branches}
    document = flow(text("subject", "Re:\n{{ input }}"), desk)

    def script(request):
        return {name: "refund" for name in request.schema["properties"]}

    with ModelServer(script) as model:
        async with harness(home, model.url) as app:
            report = await tried(app, document, {"input": "parcel", "branch": "order"})
            editor = Editor(app.studio.flows, report.trial.flow)
            teach(app.studio, editor, report.failed[0])
            now = app.studio.flows.get(editor.flow.id).document["steps"][1]["branches"]
            assert [branch["examples"] for branch in now] == [["Where is it?", "Re: parcel"], ["Pay"]]
            editor.undo()
            assert editor.document == document


async def test_no_example_is_offered_to_a_router_by_rules(app):
    report = await tried(app, DESK, {"input": "parcel", "branch": "order"})
    assert lesson_of(report.failed[0], report.routers) is None
