"""The tool that searches one document collection. A model cannot point it at another."""

from typing import Any, Literal

from nodes_library.step import Step
from nodes_library.tools.custom.definition import Definition, checking
from nodes_library.tools.custom.mcp_sessions import McpSessions
from nodes_library.tools.tool import Tool

_PASSAGES = 4
_PARAMETERS = {
    "type": "object",
    "properties": {"query": {"type": "string", "description": "A question, or the words to look for"}},
    "required": ["query"],
}


class CollectionTool(Definition):
    kind: Literal["documents"] = "documents"
    collection: str
    description: str = ""

    async def discovered(self, services: Any, sessions: McpSessions) -> "CollectionTool":
        about = f"Search the documents of '{self.collection}'. Gives passages, each with the source to cite."
        return self.model_copy(update={"description": self.description or about})

    def tools(self, sessions: McpSessions) -> list[Tool]:
        call = checking(self.name, _PARAMETERS, self._search)
        return [
            Tool(
                self.name,
                self.description,
                _PARAMETERS,
                call,
                "Documents",
                safe_to_repeat=True,
                collection=self.collection,
            )
        ]

    async def _search(self, step: Step, arguments: dict[str, Any]) -> Any:
        return await step.services.library.search(step, self.collection, arguments["query"], _PASSAGES)
