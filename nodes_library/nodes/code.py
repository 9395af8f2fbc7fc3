"""The `code` step."""

from collections.abc import Iterator
from typing import Any

from nodes_library import snippets
from nodes_library.node import Catalog, Node, PaletteEntry
from nodes_library.settings import Python, setting
from nodes_library.sources import python_names
from nodes_library.step import Step
from nodes_library.values import shorten

PRINTED_KEPT = 10_000


class Code(Node):
    """Runs a few lines of Python in a sandbox that has no files and no network.

    `input`, `previous` and the names of earlier steps are variables. The output is the value of the last line, or of
    a `return`. If the last line assigns a variable, it is that variable; if the code only prints, it is what was
    printed. The code may run for 10 seconds, unless the step has a time limit of its own.
    """

    type_name = "code"
    palette = (
        PaletteEntry(
            "code",
            "Code",
            "code",
            "action",
            "Run a few lines of Python",
            {"source": 'text = str(previous)\n{"words": len(text.split()), "characters": len(text)}'},
            "python script function calculate transform",
        ),
    )

    source: Python = setting(
        ..., "Python", "Use input, previous and earlier steps' names. The last line is the output.", widget="text"
    )

    async def run(self, step: Step) -> Any:
        names = {name: step.names[name] for name in python_names(self.source) if name in step.names}
        result = await step.services.sandbox.run(self.source, names, self.timeout)
        if result.printed:
            step.detail["printed"] = result.printed[:PRINTED_KEPT]
        return result.value

    def summary(self) -> str:
        first = self.source.lstrip().partition("\n")[0]
        if first.startswith("#"):
            return shorten(first.lstrip("# "))
        return shorten(self.source.strip().rpartition("\n")[2]) or super().summary()

    def problems(self, catalog: Catalog) -> Iterator[str]:
        if problem := snippets.problem(self.source):
            yield problem
