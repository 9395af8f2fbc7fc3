"""The `approval` step."""

from typing import Any, Literal

from nodes_library.halts import Rejected
from nodes_library.node import Node, PaletteEntry
from nodes_library.questions import Question
from nodes_library.settings import Template, setting
from nodes_library.step import Step
from nodes_library.values import shorten


class Approval(Node):
    """Waits until a person approves, edits or rejects what arrives. The run can wait across a restart.

    The output is what it was given, as the person left it. A rejection ends the run. With `on_reject: continue` the
    output is `{approved, value, comment}` instead, to branch or loop on.
    """

    type_name = "approval"
    passes_on = True
    palette = (
        PaletteEntry(
            "approval",
            "Approval",
            "how_to_reg",
            "people",
            "Wait for a person's yes or no",
            {"message": "Is this good to go?"},
            "human review confirm",
        ),
    )

    message: Template = setting("Is this good to go?", "Question", "Shown above the value.", widget="text")
    on_reject: Literal["end", "continue"] = setting(
        "end", "When rejected", "End the run, or go on with the verdict as the output."
    )

    async def run(self, step: Step) -> Any:
        given = step.names["previous"]
        answer = await step.ask("approval", Question(kind="approval", message=step.text(self.message), value=given))
        value = given if answer.value is None else answer.value
        if self.on_reject == "continue":
            step.detail["changed"] = True
            return {"approved": answer.approved, "value": value, "comment": answer.comment}
        if not answer.approved:
            raise Rejected(f"Rejected at step '{self.id}'" + (f": {answer.comment}" if answer.comment else "."))
        step.detail["changed"] = value != given
        return value

    def output_keys(self) -> list[str] | None:
        return ["approved", "value", "comment"] if self.on_reject == "continue" else None

    def summary(self) -> str:
        return shorten(self.message)
