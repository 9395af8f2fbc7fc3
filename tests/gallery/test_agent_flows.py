"""The example flows with agents: the requests that they send and the paths that they take."""

import json
import re
import threading

import pytest

from tests.support.model_server import calls, in_turn

pytestmark = pytest.mark.anyio


async def test_purchase(app, server):
    def script(request):
        (tool,) = request.tools
        if request.results:
            result = json.loads(request.last)
            return f"{tool} done: #{result.get('order_id')} {result.get('status')}"
        number = re.search(r"#(\d+)", request.user)
        return calls((tool, {"order_id": number[1]} if number else {"product": "keyboard", "quantity": 2}))

    server.script = script
    result = await app.run("gallery:purchase", "Two keyboards, please")
    assert result.output == "confirm_delivery done: #1004 shipped"
    openings = server.requests[::2]
    tools = ["check_inventory", "create_order", "pay_order", "confirm_delivery"]
    assert [request.tools for request in openings] == [[tool] for tool in tools]
    for number, request in enumerate(openings):
        assert [message["role"] for message in request.messages] == ["system", "user"]
        assert "Two keyboards, please" in request.user
        assert re.findall(r"(\w+) done", request.user) == tools[:number]
        assert "{" not in request.user


async def test_quote(app, server):
    together = threading.Barrier(4, timeout=10)

    def script(request):
        if not request.tools:
            return "The quote"
        together.wait()
        return (
            f"{request.tools[0]}: {request.last}" if request.results else calls((request.tools[0], {"product": "bag"}))
        )

    server.script = script
    result = await app.run("gallery:quote", "A backpack?")
    assert (result.output, result.usage.model_calls) == ("The quote", 9)
    tools = ("get_product_detail", "check_inventory", "calculate_promotions", "estimate_shipping")
    assert all(f"{tool}: {{" in server.requests[-1].user for tool in tools)
    assert "A backpack?" in server.requests[-1].user


async def test_shop_desk_runs_only_the_agents_that_are_needed(app, server):
    def script(request):
        if request.schema:
            questions = {"order": "Where is order 1002?", "refund": "What are the rules?"}
            return {"requests": [{"branch": name, "question": question} for name, question in questions.items()]}
        if not request.tools:
            return "Merged"
        if request.results:
            return request.last
        return calls(("get_shipping_trace", {"order_id": "1002"}) if "1002" in request.user else ("refund_policy", {}))

    server.script = script
    result = await app.run("gallery:shop-desk", "Two things")
    assert result.output == "Merged"
    assert set(result.state) == {"desk", "order_agent", "refund_agent", "reply"}
    assert {(request.user, len(request.tools)) for request in server.requests[1:-1]} == {
        ("Where is order 1002?", 3),
        ("What are the rules?", 3),
    }
    assert all(words in server.requests[-1].user for words in ("Two things", "tracking_number", "within 30 days"))


async def test_shop_desk_asks_product_when_unsure(app, server):
    server.script = in_turn({"requests": []}, "We sell lamps", "Merged")
    result = await app.run("gallery:shop-desk", "Hmm")
    assert result.state["desk"] == {"product": "We sell lamps"}
    assert (server.requests[1].user, server.requests[1].tools[0]) == ("Hmm", "search_products")


async def test_calculator(app, server):
    server.script = in_turn(calls(("add", {"a": 3, "b": 4})), calls(("multiply", {"a": 7, "b": 12})), "84")
    result = await app.run("gallery:calculator", "Add 3 and 4, then multiply by 12")
    assert (result.output, result.usage.model_calls) == ("84", 3)
    assert server.requests[0].tools == ["add", "multiply", "divide"]
    assert server.requests[-1].results == ["7", "84"]


async def test_weather_is_looked_up_only_after_approval(app, server):
    server.script = in_turn(calls(("get_weather", {"city": "London"})), "Rain")
    result = await app.run("gallery:weather", "London?")
    assert [(each.tool, each.value) for each in result.waiting] == [("get_weather", {"city": "London"})]
    assert not app.web.requests
    assert (await app.answer(result)).output == "Rain"
    assert json.loads(server.requests[1].last)["now"]["temperature_c"] == 12


async def test_researcher(app, server):
    searches = (calls(("web_search", {"query": query})) for query in ("looms", "punched cards"))
    server.script = in_turn(*searches, "A report", "A shorter one")
    result = await app.run("gallery:researcher", "How do looms work?", thread="chat")
    assert (result.status, result.waiting[0].value) == ("waiting", "A report")
    assert [request.form["q"] for request in app.web.sent_to("/html/")] == ["looms", "punched cards"]
    assert (await app.answer(result, value="An edited report")).output == "An edited report"
    result = await app.run("gallery:researcher", "Shorter", thread="chat")
    assert all(
        words in server.requests[-1].text for words in ("How do looms work?", "warp threads", "An edited report")
    )
    assert (await app.answer(result, approved=False)).status == "rejected"


async def test_supervisor(app, server):
    server.script = in_turn(
        {"next": "shop", "task": "Price of the watch"},
        calls(("get_product_detail", {"product": "watch"})),
        "It costs 149",
        {"next": "maths", "task": "149 times 2"},
        calls(("multiply", {"a": 149, "b": 2})),
        "That is 298",
        {"next": "finish", "task": ""},
        "Two cost 298",
    )
    result = await app.run("gallery:supervisor", "Two watches?")
    assert (result.output, len(server.requests)) == ("Two cost 298", 8)
    shop, maths = server.requests[2], server.requests[5]
    assert (shop.user, json.loads(shop.last)["price"]) == ("Price of the watch", 149)
    assert (maths.user, maths.last) == ("149 times 2", "298")
    for request in server.requests[-2:]:
        assert all(request.user.count(words) == 1 for words in ("Two watches?", "It costs 149", "That is 298"))
