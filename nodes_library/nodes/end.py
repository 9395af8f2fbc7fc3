"""The `end` step."""

from typing import Any

from nodes_library.halts import Ended
from nodes_library.node import Node, PaletteEntry
from nodes_library.settings import Template, setting
from nodes_library.step import Step
from nodes_library.values import shorten


class End(Node):
    """Ends the run with this answer. Branches that are already running finish first."""

    type_name = "end"
    palette = (
        PaletteEntry("end", "End", "flag", "logic", "Finish here with an answer", {}, "stop return exit answer"),
    )

    text: Template = setting("{{ previous }}", "Answer", "The flow's answer.", widget="text")

    async def run(self, step: Step) -> Any:
        raise Ended(step.fill(self.text))

    def summary(self) -> str:
        return shorten(self.text)
