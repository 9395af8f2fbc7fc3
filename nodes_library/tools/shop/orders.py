"""The sample shop's tools that place, follow and refund orders."""

from datetime import date
from typing import Annotated

from nodes_library.errors import StepError
from nodes_library.services import Records
from nodes_library.tools.declare import tool
from nodes_library.tools.shop import sample
from nodes_library.tools.shop.records import (
    GROUP,
    OrderNumber,
    ProductName,
    Quantity,
    Record,
    advance,
    find_order,
    find_product,
    new_order,
    shop_action,
    shop_tool,
)

MOST_LISTED = 20


def _brief(order: Record) -> Record:
    return {field: value for field, value in order.items() if field not in ("history", "product_id")}


def _refusal(order: Record, action: str) -> StepError:
    status = "unpaid" if order["status"] == "unpaid" else f"already {order['status']}"
    return StepError(f"Order {order['order_id']} cannot be {action}: it is {status}.", final=True)


@shop_action
def create_order(records: Records, product: ProductName, quantity: Quantity = 1) -> Record:
    """Place an order for a product. It is unpaid at first."""
    found = find_product(records, product)
    if found["stock"] < quantity:
        raise StepError(f"Not enough stock of {found['name']}: {quantity} wanted, {found['stock']} left.", final=True)
    records.put("product", found["id"], found | {"stock": found["stock"] - quantity})
    return _brief(new_order(records, found, quantity, date.today()))


@shop_action
def pay_order(records: Records, order_id: OrderNumber) -> Record:
    """Pay for an unpaid order."""
    order = find_order(records, order_id)
    if order["status"] != "unpaid":
        raise _refusal(order, "paid")
    return _brief(advance(records, order, "paid", date.today()))


@shop_action
def confirm_delivery(records: Records, order_id: OrderNumber) -> Record:
    """Arrange delivery of a paid order. Gives its tracking number and the day it should arrive."""
    order = find_order(records, order_id)
    if order["status"] != "paid":
        raise _refusal(order, "shipped")
    return _brief(advance(records, order, "shipped", date.today()))


@shop_tool
def list_orders(records: Records) -> list[Record]:
    """List the customer's latest orders with their numbers and status, newest first."""
    return [_brief(order) for order in reversed(records.all("order")[-MOST_LISTED:])]


@shop_tool
def get_order_detail(records: Records, order_id: OrderNumber) -> Record:
    """Get one order's product, total and status."""
    return _brief(find_order(records, order_id))


@shop_tool
def get_shipping_trace(records: Records, order_id: OrderNumber) -> Record:
    """Find out where an order's parcel is and when it should arrive."""
    order = find_order(records, order_id)
    fields = ("order_id", "product", "status", "tracking_number", "expected_on", "history")
    return {field: order.get(field) for field in fields}


@shop_action
def create_refund(
    records: Records, order_id: OrderNumber, reason: Annotated[str, "Why the customer wants a refund"] = ""
) -> Record:
    """Refund an order that has been paid."""
    order, today = find_order(records, order_id), date.today()
    if order["status"] in ("unpaid", "refunded"):
        raise _refusal(order, "refunded")
    if (today - date.fromisoformat(order["ordered_on"])).days > sample.REFUND_DAYS:
        raise StepError(
            f"Order {order['order_id']} cannot be refunded: it is over {sample.REFUND_DAYS} days old.", final=True
        )
    if order["status"] == "paid":
        product = find_product(records, order["product_id"])
        records.put("product", product["id"], product | {"stock": product["stock"] + order["quantity"]})
    refund = {
        "refund_id": f"R{order['order_id']}",
        "order_id": order["order_id"],
        "product": order["product"],
        "amount": order["total"],
        "currency": "USD",
        "reason": reason,
        "status": "refunded" if order["status"] == "paid" else "approved, to be paid when the goods come back",
        "requested_on": today.isoformat(),
    }
    records.put("refund", order["order_id"], refund)
    advance(records, order, "refunded", today)
    return refund


@shop_tool
def get_refund_status(records: Records, order_id: OrderNumber) -> Record:
    """Check how far the refund of an order has got."""
    number = find_order(records, order_id)["order_id"]
    return records.get("refund", number) or {"order_id": number, "status": "no refund has been requested"}


@tool(group=GROUP, safe_to_repeat=True)
async def refund_policy() -> Record:
    """Get the shop's rules for refunds and returns."""
    days = sample.REFUND_DAYS
    return {
        "days": days,
        "policy": f"A paid order can be refunded in full within {days} days of ordering. "
        "If it has not shipped, the money is returned at once; otherwise when the goods come back.",
        "policy_zh": f"已付款的订单可在下单后 {days} 天内全额退款。未发货的立即退款，已发货的在商品退回后退款。",
    }
