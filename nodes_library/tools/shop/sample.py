"""What the sample shop starts with. Prices are in US dollars."""

from typing import Any, NamedTuple


class Product(NamedTuple):
    id: str
    name: str
    name_zh: str
    price: float
    stock: int
    weight_kg: float
    description: str
    keywords: str
    """Other things that people call it, with commas between."""


PRODUCTS = [
    Product(
        "P1", "Wireless headphones", "无线耳机", 89, 25, 0.3,
        "Over-ear, noise cancelling, 40 hours on one charge.", "headphone,earphone,headset,耳机,耳機",
    ),
    Product(
        "P2", "Mechanical keyboard", "机械键盘", 69.5, 12, 0.9,
        "87 quiet keys, backlit, USB-C and Bluetooth.", "keyboard,键盘,鍵盤",
    ),
    Product(
        "P3", "Smart watch", "智能手表", 149, 8, 0.1,
        "Heart rate and GPS, waterproof to 50 m, 7 days on one charge.", "watch,smartwatch,手表,手錶",
    ),
    Product(
        "P4", "Coffee maker", "咖啡机", 119, 5, 3.2,
        "Brews 10 cups, with a timer and a steel jug.", "coffee,咖啡",
    ),
    Product(
        "P5", "Travel backpack", "旅行背包", 45, 40, 0.8,
        "28 litres, rainproof, fits a 16-inch laptop.", "backpack,rucksack,bag,背包,双肩包,书包",
    ),
    Product(
        "P6", "Desk lamp", "台灯", 24.9, 0, 0.7,
        "LED, five levels of brightness, folds flat.", "lamp,灯,燈",
    ),
]  # fmt: skip

ORDERS = [("P2", 1, "delivered", 9), ("P1", 1, "shipped", 2), ("P5", 2, "unpaid", 0)]
"""Product, quantity, status and age in days."""

PROMOTIONS: list[dict[str, Any]] = [
    {"name": "15% off wireless headphones", "percent": 15, "product": "P1", "from_quantity": 1},
    {"name": "10% off three or more", "percent": 10, "product": None, "from_quantity": 3},
    {"name": "5% off two", "percent": 5, "product": None, "from_quantity": 2},
]

FREE_SHIPPING_FROM = 100
SHIPPING_DAYS = 3
REFUND_DAYS = 30
