"""The `flow` step."""

from collections.abc import Iterator
from typing import Any

from nodes_library.node import Catalog, Node, PaletteEntry
from nodes_library.settings import TemplateValue, setting
from nodes_library.step import Step


class SubFlow(Node):
    """Runs another saved flow, as it was when this run started. The output is that flow's answer.

    A flow that includes itself, also by way of others, is refused.
    """

    type_name = "flow"
    palette = (
        PaletteEntry(
            "flow",
            "Another flow",
            "account_tree",
            "action",
            "Run a saved flow as one step",
            {"flow": "gallery:instant-router"},
            "subflow include reuse",
        ),
    )

    flow: str = setting(..., "Flow", "A saved flow's id or name, or gallery:NAME.", widget="flow", min_length=1)
    message: TemplateValue = setting("{{ previous }}", "Message", "That flow's `input`.", widget="line")
    inputs: dict[str, TemplateValue] = setting({}, "Inputs", "Values for that flow's inputs.", advanced=True)

    async def run(self, step: Step) -> Any:
        return await step.run_flow(self.flow, step.fill(self.message), step.fill(self.inputs))

    def summary(self) -> str:
        return self.flow

    def subflows(self, catalog: Catalog) -> Iterator[str]:
        yield self.flow
