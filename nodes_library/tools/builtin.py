"""The tools that ship with Flowloom."""

from nodes_library.tools import basics, weather, web
from nodes_library.tools.shop import orders, products
from nodes_library.tools.tool import Tool

MODULES = (web, weather, basics, products, orders)

TOOLS = [value for module in MODULES for value in vars(module).values() if isinstance(value, Tool)]
