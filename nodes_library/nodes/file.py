"""The `file` step."""

import asyncio
from collections.abc import Iterator
from typing import Any

from nodes_library.documents.files import safe_name
from nodes_library.documents.readers import ending_of
from nodes_library.documents.writers import name_problem, written
from nodes_library.node import Catalog, Node, PaletteEntry
from nodes_library.settings import Template, TemplateValue, setting
from nodes_library.step import Step
from nodes_library.values import shorten


class MakeFile(Node):
    """Makes a file from text or rows, for the user to download. The ending of its name decides the kind.

    For .csv and .xlsx, give it a list of objects or of lists, or a table as CSV or Markdown text; no cell becomes a
    formula. The output is the file, as `file`, `name`, `type` and `size`. The user gets it if this is the last step,
    or if the answer names it, as in "Here you are: {{ report }}".
    """

    type_name = "file"
    palette = (
        PaletteEntry(
            "file",
            "Make a file",
            "download",
            "text",
            "Give text or rows as a file to download",
            keywords="download export save csv excel xlsx word docx markdown spreadsheet",
        ),
    )

    name: Template = setting(
        "answer.txt", "File name", "End it in .txt, .md, .docx, .csv, .xlsx, .json or .html.", widget="line"
    )
    content: TemplateValue = setting("{{ previous }}", "Content", "Text, or the rows of a table.", widget="text")

    async def run(self, step: Step) -> Any:
        # A slash in a filled-in date or title is no folder.
        name = safe_name(step.text(self.name).replace("/", "-").replace("\\", "-"))
        name, content = name if ending_of(name) else f"{name}.txt", step.fill(self.content)
        return await asyncio.to_thread(lambda: step.services.files.make(written(name, content), name))

    def summary(self) -> str:
        return shorten(self.name)

    def problems(self, catalog: Catalog) -> Iterator[str]:
        if problem := name_problem(self.name):
            yield problem
