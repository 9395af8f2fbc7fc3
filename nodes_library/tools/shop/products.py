"""The sample shop's tools that answer questions about products."""

from typing import Annotated

from nodes_library.services import Records
from nodes_library.tools.shop import sample
from nodes_library.tools.shop.records import (
    ProductName,
    Quantity,
    Record,
    find_product,
    matching_products,
    price,
    shop_tool,
)


def _card(product: Record) -> Record:
    return {field: product[field] for field in ("id", "name", "name_zh", "price", "stock")} | {"currency": "USD"}


@shop_tool
def search_products(
    records: Records, query: Annotated[str, "What the customer is looking for. Leave out to list everything"] = ""
) -> Record:
    """Search the shop's products, with their prices and stock."""
    everything = records.all("product")
    found = matching_products(records, query) if query.strip() else everything
    result: Record = {"found": len(found), "products": [_card(product) for product in found]}
    return result if found else result | {"shop_sells": [_card(product) for product in everything]}


@shop_tool
def get_product_detail(records: Records, product: ProductName) -> Record:
    """Get one product's description, price and weight."""
    found = find_product(records, product)
    return _card(found) | {"description": found["description"], "weight_kg": found["weight_kg"]}


@shop_tool
def check_inventory(records: Records, product: ProductName, quantity: Quantity = 1) -> Record:
    """Check whether enough of a product is in stock."""
    found = find_product(records, product)
    return {"product": found["name"], "stock": found["stock"], "wanted": quantity, "enough": found["stock"] >= quantity}


@shop_tool
def calculate_promotions(records: Records, product: ProductName, quantity: Quantity = 1) -> Record:
    """Work out the best discount on a product, and the total to pay."""
    return price(find_product(records, product), quantity)


@shop_tool
def estimate_shipping(records: Records, product: ProductName, quantity: Quantity = 1) -> Record:
    """Estimate what shipping a product costs and how many days it takes."""
    cost = price(find_product(records, product), quantity)
    return {field: cost[field] for field in ("product", "quantity", "shipping", "currency")} | {
        "days": sample.SHIPPING_DAYS,
        "free_shipping_from": sample.FREE_SHIPPING_FROM,
    }
