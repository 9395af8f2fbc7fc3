"""The sample shop's rules, in memory and in the database."""

import asyncio
from types import SimpleNamespace

import pytest

from nodes_library.builtin import plugin
from nodes_library.errors import StepError
from nodes_library.tools.shop.memory import MemoryShop

pytestmark = pytest.mark.anyio


@pytest.fixture(params=["memory", "database"])
def store(request, app):
    return MemoryShop() if request.param == "memory" else app.studio.services.shop


@pytest.fixture
def shop(store):
    step, tools = SimpleNamespace(services=SimpleNamespace(shop=store)), {tool.name: tool for tool in plugin.tools}
    return lambda name, **arguments: tools[name].call(step, arguments)


async def test_products_are_found_inside_sentences(shop):
    for query, ids in {
        "Do you sell HEADPHONES?": ["P1"],
        "请问你们有机械键盘吗？": ["P2"],
        "有keyboard吗": ["P2"],
        "a lamp and two smart watches": ["P3", "P6"],
        "a clamp for my baguette": [],
    }.items():
        assert [product["id"] for product in (await shop("search_products", query=query))["products"]] == ids
    assert (await shop("search_products"))["found"] == 6
    with pytest.raises(StepError, match="'piano' was not found"):
        await shop("get_product_detail", product="piano")
    with pytest.raises(StepError, match="fits several products"):
        await shop("create_order", product="the bag for my smart watch")


async def test_an_order_costs_what_was_quoted(shop):
    quote = await shop("calculate_promotions", product="backpack", quantity="2")
    assert [quote[part] for part in ("full_price", "discount", "shipping", "total")] == [90, 4.5, 6, 91.5]
    assert (await shop("estimate_shipping", product="backpack", quantity=3))["shipping"] == 0
    assert (await shop("create_order", product="背包", quantity=2))["total"] == 91.5


async def test_an_order_is_paid_before_it_ships(shop):
    number = (await shop("create_order", product="coffee maker", quantity=2))["order_id"]
    assert (await shop("check_inventory", product="P4", quantity=4)) == {
        "product": "Coffee maker",
        "stock": 3,
        "wanted": 4,
        "enough": False,
    }
    for early in ("confirm_delivery", "create_refund"):
        with pytest.raises(StepError, match="it is unpaid"):
            await shop(early, order_id=number)
    await shop("pay_order", order_id=int(number))
    await shop("confirm_delivery", order_id=f"order #{number}")
    trace = await shop("get_shipping_trace", order_id=number)
    assert [event["status"] for event in trace["history"]] == ["ordered", "paid", "shipped"]
    assert (await shop("list_orders"))[0] == await shop("get_order_detail", order_id=number)
    with pytest.raises(StepError, match="'9999' was not found"):
        await shop("pay_order", order_id=9999)


async def test_simultaneous_runs_cannot_oversell_or_pay_or_refund_twice(shop):
    async def successes(name, **arguments):
        results = await asyncio.gather(*(shop(name, **arguments) for _ in range(12)), return_exceptions=True)
        return [result for result in results if not isinstance(result, StepError)]

    orders = await successes("create_order", product="coffee maker")
    assert sorted(order["order_id"] for order in orders) == ["1004", "1005", "1006", "1007", "1008"]
    assert len(await successes("pay_order", order_id=1004)) == 1
    assert len(await successes("create_refund", order_id=1004)) == 1
    assert (await shop("get_refund_status", order_id="R1004"))["amount"] == 119
    assert (await shop("check_inventory", product="coffee maker"))["stock"] == 1


async def test_an_old_order_is_not_refunded_and_clearing_resets(shop, store):
    await shop("list_orders")
    with store.transaction() as records:
        records.put("order", "1001", records.get("order", "1001") | {"ordered_on": "2020-01-01"})
    with pytest.raises(StepError, match=f"over {(await shop('refund_policy'))['days']} days old"):
        await shop("create_refund", order_id=1001)
    with store.transaction() as records:
        records.clear()
    assert (await shop("create_refund", order_id=1001))["amount"] == 74.5
