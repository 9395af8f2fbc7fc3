"""The `for_each` block."""

import json
from contextlib import suppress
from typing import Any

from nodes_library import limits
from nodes_library.errors import StepError
from nodes_library.node import Node, PaletteEntry
from nodes_library.settings import Steps, TemplateValue, setting
from nodes_library.step import Step
from nodes_library.values import shorten


class ForEach(Node):
    """Runs its steps once for each item of a list, a few at a time. Inside, `item` is the item and `index` its number.

    The output is a list in the items' order. Text counts as one item a line, unless it is a JSON list.
    """

    type_name = "for_each"
    palette = (
        PaletteEntry(
            "for_each",
            "For each",
            "format_list_numbered",
            "logic",
            "Do the same for every item of a list",
            {"items": "{{ previous }}", "steps": []},
            "map iterate batch loop",
        ),
    )

    items: TemplateValue = setting("{{ previous }}", "Items", "A list, or text with one item a line.", widget="line")
    steps: Steps = setting([], "Steps", "The chain to run for each item.")
    concurrency: int = setting(4, "At the same time", "How many items may run at once.", ge=1, le=limits.ITEMS)

    def listed(self, step: Step) -> list[Any]:
        items = step.fill(self.items)
        if isinstance(items, str):
            items = _items_in(items)
        if items is None:
            return []
        if not isinstance(items, list):
            example = next(iter(items), "name") if isinstance(items, dict) else "name"
            cure = f"Point `items` at a list, as in {{{{ previous.{example} }}}}."
            raise StepError(f"Its items are not a list but {shorten(items)}. {cure}", final=True)
        if len(items) > limits.ITEMS:
            raise StepError(f"{len(items):,} items are past the limit of {limits.ITEMS:,}. Send fewer.", final=True)
        return items

    def summary(self) -> str:
        return f"Each of {shorten(self.items, 40)}"


def _items_in(text: str) -> Any:
    if text.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return [line.strip() for line in text.splitlines() if line.strip()]
