"""The `template` step."""

import re
from typing import Any

from nodes_library.node import Node, PaletteEntry
from nodes_library.settings import Template, setting
from nodes_library.step import Step
from nodes_library.values import shorten

_TAGS = re.compile(r"{%[^%]*%}")


class Text(Node):
    """Fills in a text, with no model. Use it for a fixed answer, or to join the outputs of earlier steps.

    The output is the filled text. A text that is exactly one `{{ name }}` gives that value as it is.
    """

    type_name = "template"
    palette = (
        PaletteEntry(
            "template",
            "Text",
            "notes",
            "text",
            "Fill in a text, or join earlier outputs",
            {"text": "{{ previous }}"},
            "template merge combine format",
        ),
    )

    text: Template = setting(..., "Text", "Write {{ name }} to put in a value.", widget="text")

    async def run(self, step: Step) -> Any:
        return step.fill(self.text)

    def summary(self) -> str:
        return shorten(_TAGS.sub(" ", self.text[:2000]))
