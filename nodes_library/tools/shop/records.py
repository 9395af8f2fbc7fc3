"""Opens the sample shop, finds its products and orders, and works out prices."""

import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import wraps
from math import ceil
from typing import Annotated, Any
from unicodedata import normalize

from pydantic import Field

from nodes_library.errors import StepError
from nodes_library.services import Records, Shop
from nodes_library.step import Step
from nodes_library.tools.declare import tool
from nodes_library.tools.shop import sample
from nodes_library.tools.tool import Tool
from nodes_library.values import shorten

GROUP = "Sample shop"

Record = dict[str, Any]
ProductName = Annotated[str, "The product's name or id"]
Quantity = Annotated[int, Field(ge=1, le=1000), "How many"]
OrderNumber = Annotated[str, "The order's number"]


@contextmanager
def opened(shop: Shop) -> Iterator[Records]:
    """A transaction on a shop that has its sample data."""
    with shop.transaction() as records:
        if not records.all("product"):
            _seed(records)
        yield records


def shop_action(function: Callable[..., Any]) -> Tool:
    """As `shop_tool`, for a function that changes the records."""
    return shop_tool(function, safe_to_repeat=False)


def shop_tool(function: Callable[..., Any], safe_to_repeat: bool = True) -> Tool:
    """Make a tool that runs in one transaction. The function's first parameter receives the records."""

    @wraps(function)
    def run(step: Step, **arguments: Any) -> Any:
        with opened(step.services.shop) as records:
            return function(records, **arguments)

    first, *rest = inspect.signature(function).parameters.values()
    vars(run)["__signature__"] = inspect.Signature([first.replace(name="step"), *rest])
    return tool(run, group=GROUP, safe_to_repeat=safe_to_repeat)


def matching_products(records: Records, text: str) -> list[Record]:
    """The products that a name, an id or a whole sentence mentions, those named in full first."""
    text = normalize("NFKC", text).casefold()
    found = []
    for product in records.all("product"):
        if any(_mentions(text, product[field]) for field in ("id", "name", "name_zh")):
            found.append((0, product))
        elif any(_mentions(text, word) for word in product["keywords"].split(",")):
            found.append((1, product))
    return [product for _, product in sorted(found, key=lambda pair: pair[0])]


def _mentions(text: str, term: str) -> bool:
    if not term.isascii():
        return term in text
    return bool(re.search(rf"(?<![a-z0-9]){re.escape(term.casefold())}(e?s)?(?![a-z0-9])", text))


def find_product(records: Records, text: str) -> Record:
    found = matching_products(records, text)
    if len(found) == 1:
        return found[0]
    names = ", ".join(product["name"] for product in found or records.all("product"))
    if found:
        raise StepError(f"'{shorten(text)}' fits several products. Name one of: {names}.", final=True)
    raise StepError(f"The product '{shorten(text)}' was not found. The shop sells: {names}.", final=True)


def find_order(records: Records, text: str) -> Record:
    """The order that a number such as `1002`, `#1002`, `order 1002` or a refund's `R1002` names."""
    numbers = set(re.findall(r"\d{4,}", normalize("NFKC", text)))
    if len(numbers) > 1:
        raise StepError(f"'{shorten(text)}' holds several numbers. Give one order number.", final=True)
    if numbers and (order := records.get("order", numbers.pop())):
        return order
    latest = ", ".join(f"{order['order_id']} ({order['product']})" for order in records.all("order")[-5:])
    raise StepError(f"The order '{shorten(text)}' was not found. The latest orders are: {latest}.", final=True)


def price(product: Record, quantity: int) -> Record:
    """What a purchase costs with the best promotion that applies, and shipping."""
    offers = [
        offer
        for offer in sample.PROMOTIONS
        if offer["product"] in (None, product["id"]) and quantity >= offer["from_quantity"]
    ]
    best: Record = max(offers, key=lambda offer: offer["percent"], default={"name": "none", "percent": 0})
    full = Decimal(str(product["price"])) * quantity
    discount = (full * best["percent"] / 100).quantize(Decimal("0.01"), ROUND_HALF_UP)
    kilos = ceil(Decimal(str(product["weight_kg"])) * quantity)
    shipping = 0 if full - discount >= sample.FREE_SHIPPING_FROM else 4 + kilos
    amounts = {"full_price": full, "discount": discount, "shipping": shipping, "total": full - discount + shipping}
    money = {name: int(amount) if amount == int(amount) else float(amount) for name, amount in amounts.items()}
    return {"product": product["name"], "quantity": quantity, "promotion": best["name"], **money, "currency": "USD"}


def new_order(records: Records, product: Record, quantity: int, day: date) -> Record:
    order = {
        "order_id": str(1001 + len(records.all("order"))),
        "product_id": product["id"],
        "product": product["name"],
        "product_zh": product["name_zh"],
        "quantity": quantity,
        "total": price(product, quantity)["total"],
        "currency": "USD",
        "ordered_on": day.isoformat(),
        "history": [],
    }
    return advance(records, order, "unpaid", day)


def advance(records: Records, order: Record, status: str, day: date) -> Record:
    order["status"] = status
    order["history"].append({"date": day.isoformat(), "status": "ordered" if status == "unpaid" else status})
    if status == "shipped":
        order["tracking_number"] = f"SAMPLE-{order['order_id']}"
        order["expected_on"] = (day + timedelta(sample.SHIPPING_DAYS)).isoformat()
    records.put("order", order["order_id"], order)
    return order


def _seed(records: Records) -> None:
    for product in sample.PRODUCTS:
        records.put("product", product.id, product._asdict())
    stages = [("unpaid", 0), ("paid", 0), ("shipped", 1), ("delivered", 1 + sample.SHIPPING_DAYS)]
    for product_id, quantity, status, age in sample.ORDERS:
        day = date.today() - timedelta(age)
        order = new_order(records, find_product(records, product_id), quantity, day)
        for stage, days in stages[1:]:
            if order["status"] != status:
                advance(records, order, stage, day + timedelta(days))
