"""The `reply` step."""

from typing import Any

from nodes_library.node import Node, PaletteEntry
from nodes_library.settings import Template, setting
from nodes_library.step import Step
from nodes_library.values import shorten


class Reply(Node):
    """Shows a message in the chat at once, while the flow goes on. The output is what it was given."""

    type_name = "reply"
    passes_on = True
    palette = (
        PaletteEntry(
            "reply",
            "Say",
            "chat_bubble",
            "people",
            "Show a message and go on",
            {"text": "One moment, I am working on it."},
            "reply message progress",
        ),
    )

    text: Template = setting(..., "Message", "What to show.", widget="text")

    async def run(self, step: Step) -> Any:
        step.detail["said"] = step.text(self.text)
        return step.names["previous"]

    def summary(self) -> str:
        return shorten(self.text)
