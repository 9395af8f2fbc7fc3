"""The `llm` step."""

from collections.abc import Iterator
from typing import Any, ClassVar

from nodes_library.errors import StepError
from nodes_library.models.asking import Asker
from nodes_library.models.fields import AnswerField, field_problems
from nodes_library.models.memory import recall
from nodes_library.models.messages import Conversation, user
from nodes_library.node import Catalog, Node, PaletteEntry
from nodes_library.settings import Template, setting
from nodes_library.step import Step
from nodes_library.values import shorten


class Llm(Node):
    """Sends a prompt to a chat model. The output is its reply.

    With `fields`, the output is an object with exactly those fields, checked before the flow goes on. With `memory`,
    the model also sees this chat's earlier messages and the flow's answers to them.
    """

    type_name = "llm"
    palette: ClassVar[tuple[PaletteEntry, ...]] = (
        PaletteEntry(
            "llm",
            "AI model",
            "auto_awesome",
            "model",
            "Write, answer or extract with a chat model",
            keywords="llm chat gpt prompt generate summarise translate classify structured",
        ),
    )

    instructions: Template = setting("", "Instructions", "Who the model is and how it should answer.", widget="text")
    prompt: Template = setting("{{ previous }}", "Prompt", "The message to send it.", widget="text")
    fields: list[AnswerField] = setting([], "Answer fields", "Ask for named values in place of free text.")
    memory: bool = setting(False, "Remember the chat", "Show the model this chat's earlier messages and answers.")
    connection: str | None = setting(
        None, "Connection", "The provider to ask. Empty for the default one.", widget="connection", advanced=True
    )
    model: str | None = setting(None, "Model", "Empty for the connection's own.", widget="model", advanced=True)
    temperature: float | None = setting(
        None, "Temperature", "0 is steady, 1 is varied. Empty for the model's own.", advanced=True, ge=0, le=2
    )
    max_tokens: int | None = setting(
        None, "Longest answer", "In tokens, each about three quarters of a word.", advanced=True, ge=1
    )
    fallback_model: str | None = setting(
        None, "Fallback model", "The model to ask if the first one fails.", widget="model", advanced=True
    )
    fallback_connection: str | None = setting(
        None, "Fallback connection", "Its provider, if that is another one.", widget="connection", advanced=True
    )

    async def run(self, step: Step) -> Any:
        conversation = await self.conversation(step)
        if self.fields:
            return await self.asker().fields(step, conversation, self.fields)
        return (await self.asker().reply(step, conversation, screen=step))["content"]

    async def conversation(self, step: Step, *, with_calls: bool = False) -> Conversation:
        instructions, prompt = step.text(self.instructions).strip(), step.text(self.prompt)
        if not prompt.strip():
            # Providers refuse an empty message, and instructions alone can be a whole request.
            instructions, prompt = "", instructions
        if not prompt:
            raise StepError("There is nothing to send: its prompt came out empty. Fill in the prompt.", final=True)
        earlier = await recall(step, with_calls=with_calls) if self.memory else []
        return Conversation(instructions, [user(prompt)], earlier)

    def asker(self) -> Asker:
        choices = [(self.connection or None, self.model)]
        if self.fallback_model or self.fallback_connection:
            choices.append((self.fallback_connection or self.connection or None, self.fallback_model))
        return Asker(choices, {"temperature": self.temperature, "max_tokens": self.max_tokens})

    def summary(self) -> str:
        own_prompt = self.prompt if self.prompt != "{{ previous }}" else ""
        return shorten(self.instructions or own_prompt) or self.entry().about

    def output_keys(self) -> list[str] | None:
        return [field.name for field in self.fields] or None

    def problems(self, catalog: Catalog) -> Iterator[str]:
        return field_problems(self.fields)
