"""The `search` step."""

from collections.abc import Iterator
from typing import Any

from nodes_library.documents import naming, sample
from nodes_library.node import Catalog, Node, PaletteEntry
from nodes_library.settings import Template, setting
from nodes_library.step import Step
from nodes_library.values import shorten


class Search(Node):
    """Finds the passages of a document collection that fit a question, by meaning and by keywords. It needs no key.

    The output is a list, best first, and empty when nothing fits. Each passage has its `text`, its `file` and `page`,
    and a `source` to cite, such as "handbook.pdf, page 3". Put an AI model step after it to write the answer.
    """

    type_name = "search"
    palette = (
        PaletteEntry(
            "search",
            "Search documents",
            "manage_search",
            "action",
            "Find passages in your documents",
            {"collection": sample.NAME},
            "rag knowledge base retrieval pdf collection vector",
        ),
    )

    collection: str = setting(
        ..., "Collection", "The documents to search. Add your own on the Documents page.", widget="collection"
    )
    query: Template = setting("{{ previous }}", "Question", "What to look for.", widget="line")
    passages: int = setting(4, "Passages", "How many to give at most.", ge=1, le=50)

    async def run(self, step: Step) -> Any:
        return await step.services.library.search(step, self.collection, step.text(self.query), self.passages)

    def summary(self) -> str:
        return shorten(f"In {self.collection}")

    def problems(self, catalog: Catalog) -> Iterator[str]:
        return naming.problems(self.collection, catalog.collections())
