"""The `ask` step."""

from typing import Any

from nodes_library.halts import Rejected
from nodes_library.node import Node, PaletteEntry
from nodes_library.questions import Question
from nodes_library.settings import Template, setting
from nodes_library.step import Step
from nodes_library.values import shorten


class Ask(Node):
    """Asks the user a question and waits. The output is their reply. Declining to reply ends the run."""

    type_name = "ask"
    palette = (
        PaletteEntry(
            "ask",
            "Ask the user",
            "contact_support",
            "people",
            "Ask a question and wait for the reply",
            {"message": "Can you tell me more?"},
            "human input clarify",
        ),
    )

    message: Template = setting(..., "Question", "What to ask.", widget="text")

    async def run(self, step: Step) -> Any:
        answer = await step.ask("ask", Question(kind="ask", message=step.text(self.message)))
        if not answer.approved:
            raise Rejected(f"The question of step '{self.id}' was declined.")
        return answer.value

    def summary(self) -> str:
        return shorten(self.message)
