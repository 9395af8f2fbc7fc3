"""The `set` step."""

from typing import Any

from nodes_library.node import Node, PaletteEntry
from nodes_library.settings import TemplateValue, setting
from nodes_library.step import Step
from nodes_library.values import shorten


class Set(Node):
    """Keeps a value for the rest of this chat, readable as `chat.NAME`. The output is what it was given."""

    type_name = "set"
    passes_on = True
    palette = (
        PaletteEntry(
            "set",
            "Remember",
            "bookmark",
            "text",
            "Keep a value for the rest of the chat",
            {"name": "kept", "value": "{{ previous }}"},
            "set variable memory store",
        ),
    )

    name: str = setting(..., "Keep as", "Read it later as {{ chat.NAME }}.", min_length=1)
    value: TemplateValue = setting("{{ previous }}", "Value", "What to keep.", widget="line")

    async def run(self, step: Step) -> Any:
        # The journal has the value before the chat does, so a counter that is redone after a crash counts once.
        value = await step.once("value", self._value)
        await step.chat.keep(self.name, value)
        return step.names["previous"]

    async def _value(self, step: Step) -> Any:
        step.detail["kept_as"] = self.name
        if self.name in step.chat.values:
            step.detail["replaced"] = step.chat.values[self.name]
        return step.fill(self.value)

    def summary(self) -> str:
        return f"chat.{self.name} = {shorten(self.value, 40)}"
