"""Routing by a model."""

import pytest

from tests.support.harness import flow, text
from tests.support.model_server import Failure, in_turn

pytestmark = pytest.mark.anyio

ORDERS, REFUNDS = 'Orders: "where"', "退款"


def desk(pick="one", *more, **router):
    branches = [
        {
            "name": ORDERS,
            "description": "Parcels",
            "examples": ["Has it left?"],
            "steps": [text("a", "A {{ previous }}")],
        },
        {"name": REFUNDS, "steps": [text("b", "B {{ previous }}")]},
        *more,
    ]
    return flow(
        {"id": "desk", "type": "parallel", "router": {"by": "model", "pick": pick, **router}, "branches": branches}
    )


OTHER = {"name": "other", "otherwise": True, "steps": [text("c", "C {{ previous }}")]}


def requests(*pairs):
    return {"requests": [{"branch": branch, "question": question} for branch, question in pairs]}


async def test_picking_one_passes_the_message_on_unchanged(app, server):
    server.script = lambda request: {"branch": REFUNDS, "intent": "Money back"}
    result = await app.run(desk("one", OTHER, instructions="Mind {{ input | size }}."), "Refund!")
    assert (result.output, result.usage.model_calls) == ("B Refund!", 1)
    assert app.entries(result)["desk", "route"].output["why"].endswith("Money back")
    (request,) = server.requests
    assert request.schema["properties"]["branch"]["enum"] == [ORDERS, REFUNDS, "none"]
    assert all(words in request.system for words in ("Parcels", "Has it left?", "Mind 7."))


async def test_a_reason_may_be_left_out(app, server):
    server.script = lambda request: {"branch": ORDERS.upper()}
    assert (await app.run(desk(), "Hi")).output == "A Hi"


@pytest.mark.parametrize("pick", ["one", "many"])
@pytest.mark.parametrize(
    "junk", ["Bananas", {"branch": "Orders"} | requests(("Orders", "?")), {"branch": "none"} | requests()]
)
async def test_junk_never_takes_the_first_branch(app, server, pick, junk):
    server.script = lambda request: junk
    assert set((await app.run(desk(pick, OTHER), "Hi")).state) == {"desk", "c"}
    failed = await app.run(desk(pick), "Hi")
    assert (failed.status, failed.state) == ("failed", {})
    assert "'desk'" in failed.error


async def test_a_failing_provider_is_an_error_and_not_a_route(app, server):
    server.script = lambda request: Failure(401)
    assert "Enter a valid key" in (await app.run(desk("one", OTHER), "Hi")).error


async def test_a_branch_called_none_can_be_picked(app, server):
    server.script = lambda request: {"branch": "None", "intent": ""}
    assert (await app.run(desk("one", {"name": "None", "steps": [text("n", "N")]}), "Hi")).output == "N"


async def test_picking_many_gives_each_branch_its_questions_once(app, server):
    server.script = lambda request: requests((REFUNDS, "Rules?"), (ORDERS, "Where is 1?"), (ORDERS, "Where is 2?"))
    result = await app.run(desk("many", OTHER), "Three things")
    assert list(result.output.items()) == [(ORDERS, "A Where is 1?\nWhere is 2?"), (REFUNDS, "B Rules?")]


async def test_a_follow_up_is_routed_with_the_turns_before_it(app, server):
    server.script = in_turn(requests((ORDERS, "Where is order 1002?")), requests((REFUNDS, "Refund order 1002")))
    await app.run(desk("many"), "Where is order 1002?", thread="chat")
    result = await app.run(desk("many"), "And refund that one", thread="chat")
    assert result.output == {REFUNDS: "B Refund order 1002"}
    assert "User: Where is order 1002?" in server.requests[1].last
    assert server.requests[1].last.endswith("\nAnd refund that one")


@pytest.mark.parametrize("question", ["", "Has it left?"])
async def test_a_blank_or_copied_question_gives_way_to_the_message(app, server, question):
    server.script = lambda request: requests((ORDERS, question))
    assert (await app.run(desk("many"), "Where is 1002?")).output == {ORDERS: "A Where is 1002?"}
