"""The `llm` step."""

import asyncio
from collections.abc import Iterator
from typing import Any, ClassVar

from nodes_library.errors import StepError
from nodes_library.models import attachments
from nodes_library.models.asking import Asker
from nodes_library.models.fields import AnswerField, field_problems
from nodes_library.models.memory import TURNS, recall
from nodes_library.models.messages import Conversation, Message, assistant, user
from nodes_library.node import Catalog, Node, PaletteEntry
from nodes_library.services import Turn
from nodes_library.settings import Template, setting
from nodes_library.step import Step
from nodes_library.values import shorten


class Llm(Node):
    """Sends a prompt to a chat model. The output is its reply.

    With `fields`, the output is an object with exactly those fields, checked before the flow goes on. With `memory`,
    the model also sees this chat's earlier messages and the flow's answers to them.

    The model sees the files attached to the message, and any file that the prompt names: the text of documents, and
    pictures as they are. With `memory`, it also sees those attached earlier in the chat.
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
    see_files: bool = setting(
        True, "See attached files", "Show the model the documents and pictures sent with the message.", advanced=True
    )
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
        template = f"{self.instructions}\n{self.prompt}"
        named = attachments.files_read(step, template, f"{instructions}\n{prompt}")
        attached = list(step.files) if self.see_files else []
        if not (prompt or attached):
            raise StepError("There is nothing to send: its prompt came out empty. Fill in the prompt.", final=True)
        turns = await step.chat.turns(step.id, TURNS) if self.memory else []
        earlier = recall(turns, with_calls=with_calls)
        if self.see_files:
            earlier = [*await _earlier_files(step, turns), *earlier]
        if not (named or attached):
            return Conversation(instructions, [user(prompt)], earlier)
        if self.memory and attached:
            step.detail["files"] = attached
        instructions, prompt = (attachments.with_names(text, named) for text in (instructions, prompt))

        def message() -> Message:
            files = attachments.to_show(step, template, named, attached)
            return attachments.message_with(step.services.files, files, prompt)

        return Conversation(instructions, [await asyncio.to_thread(message)], earlier)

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


async def _earlier_files(step: Step, turns: list[Turn]) -> list[list[Message]]:
    """The chat's latest attachments as its oldest turn, which is the first to go when the model runs out of room."""
    files = [file for turn in turns for file in turn.files][-attachments.MOST_FILES :]
    if not files:
        return []
    message = await asyncio.to_thread(attachments.message_with, step.services.files, files, "I attached these earlier.")
    return [[message, assistant("I have them.")]]
