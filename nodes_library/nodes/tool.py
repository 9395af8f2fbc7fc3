"""The `tool` step."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import JsonValue

from nodes_library.errors import StepError
from nodes_library.node import Acting, Catalog, Node, PaletteEntry
from nodes_library.settings import Holds, setting
from nodes_library.step import Step
from nodes_library.tools.arguments import name_problems
from nodes_library.values import nearest, shorten


class ToolCall(Acting, Node):
    """Calls one tool with the arguments that you give, with no model. The output is the tool's result."""

    type_name = "tool"
    palette = (
        PaletteEntry(
            "tool",
            "Tool",
            "build",
            "action",
            "Call one tool, with no model",
            {"tool": "current_time"},
            "function action search weather calculator shop mcp openapi",
        ),
    )

    tool: str = setting(..., "Tool", "The tool to call. Add your own on the Tools page.", widget="tool")
    arguments: Annotated[dict[str, JsonValue], Holds.LIQUID] = setting(
        {}, "Arguments", "What to give the tool, such as {{ input }}.", widget="arguments"
    )

    async def run(self, step: Step) -> Any:
        tools = step.services.tools
        if self.tool not in tools:
            raise StepError(self._unknown(list(tools)), final=True)
        arguments = step.fill(self.arguments)
        step.detail.update(tool=self.tool, arguments=arguments)
        return await tools[self.tool].use(step, arguments)

    def summary(self) -> str:
        return shorten(f"{self.tool}({', '.join(shorten(value) for value in self.arguments.values())})")

    def problems(self, catalog: Catalog) -> Iterator[str]:
        if tool := catalog.tools.get(self.tool):
            filled = {name: value for name, value in self.arguments.items() if value not in (None, "")}
            yield from name_problems(self.tool, tool.parameters, filled)
            yield from tool.problems(catalog)
        else:
            yield self._unknown(list(catalog.tools))

    def subflows(self, catalog: Catalog) -> Iterator[str]:
        if (tool := catalog.tools.get(self.tool)) and tool.flow:
            yield tool.flow

    def _unknown(self, known: list[str]) -> str:
        cure = nearest(self.tool, known) or " Choose another, or add it on the Tools page."
        return f"There is no tool named '{self.tool}'.{cure}"
