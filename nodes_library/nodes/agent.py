"""The `agent` step."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from nodes_library import limits
from nodes_library.errors import StepError
from nodes_library.models.asking import Asker
from nodes_library.models.fields import Misfit, in_words, read_answer
from nodes_library.models.memory import to_remember
from nodes_library.models.messages import Conversation, Message, user
from nodes_library.models.tool_use import Toolbox
from nodes_library.node import Acting, Catalog, PaletteEntry
from nodes_library.nodes.llm import Llm
from nodes_library.settings import setting
from nodes_library.step import Step
from nodes_library.tools.tool import Tool
from nodes_library.values import nearest, shorten


class Agent(Acting, Llm):
    """A chat model that may use tools, as often as it needs, before it answers.

    The output is the final answer only; the tool calls stay in its trace. A tool's error goes back to the model, which
    can try another way. Each call of a tool under `approve` waits for a person, who may edit or reject it. With
    `memory`, the agent also remembers its own earlier tool calls and their results.
    """

    type_name = "agent"
    palette = (
        PaletteEntry(
            "agent",
            "Agent",
            "smart_toy",
            "model",
            "A chat model that can use tools",
            {"memory": True},
            "assistant react tools function calling",
        ),
    )

    tools: list[str] = setting([], "Tools", "What it may use. Add your own on the Tools page.", widget="tools")
    approve: list[str] = setting([], "Ask before using", "A person approves each call of these tools.", widget="tools")
    max_steps: int = setting(
        10,
        "Most steps",
        "How often it may ask the model before it must have answered.",
        advanced=True,
        ge=1,
        le=limits.ROUNDS,
    )

    async def run(self, step: Step) -> Any:
        if problem := next(self._tool_problems(step.services.tools), None):
            raise StepError(problem, final=True)
        asker, asked = self.asker(), await self.conversation(step, with_calls=bool(self.tools))
        if self.fields and not self.tools:
            return await step.once("model 1", lambda part: asker.fields(part, asked, self.fields))
        ending = f"When you are done, answer with one JSON object that has these keys:\n{in_words(self.fields)}"
        conversation = asked.told(ending if self.fields else "")
        answer = await self._work(step, asker, conversation)
        calls = conversation.current[1:]
        if self.memory and calls:
            step.detail["calls"] = to_remember(calls)
        if not self.fields:
            return answer
        with suppress(Misfit):
            return read_answer(answer, self.fields)
        recap = _recap(asked, calls, answer)
        return await step.once("fields", lambda part: asker.fields(part, recap, self.fields))

    async def _work(self, step: Step, asker: Asker, conversation: Conversation) -> str:
        """Go round until the model answers. Its calls and their results are added to the conversation."""
        toolbox = Toolbox((step.services.tools[name] for name in self.tools), self.approve)
        screen = None if self.fields else step
        ask = partial(asker.reply, conversation=conversation, screen=screen, tools=toolbox.offer or None)
        untraced = None
        for number in range(1, self.max_steps + 1):
            reply = await step.once(f"model {number}", partial(ask, untraced=untraced))
            calls = reply.get("tool_calls")
            if not calls:
                return str(reply["content"])
            if reply["content"]:
                step.restart_stream()
            if number < self.max_steps:
                conversation.current += [reply, *await toolbox.answer(step, number, calls)]
                untraced = 1 + len(calls)
        wanted = shorten(", ".join(dict.fromkeys(call["function"]["name"] for call in calls or ())))
        raise StepError(
            f"The agent reached its limit of {self.max_steps} steps and still wanted to use {wanted}. "
            "Raise 'Most steps' (max_steps), or say in its instructions when to stop.",
            final=True,
        )

    def summary(self) -> str:
        return shorten(f"Uses {', '.join(self.tools)}") if self.tools else super().summary()

    def problems(self, catalog: Catalog) -> Iterator[str]:
        yield from super().problems(catalog)
        yield from self._tool_problems(catalog.tools)
        for tool in filter(None, map(catalog.tools.get, self.tools)):
            yield from tool.problems(catalog)

    def subflows(self, catalog: Catalog) -> Iterator[str]:
        return (tool.flow for name in self.tools if (tool := catalog.tools.get(name)) and tool.flow)

    def _tool_problems(self, known: Mapping[str, Tool]) -> Iterator[str]:
        for name in self.tools:
            if name not in known:
                cure = nearest(name, known) or " Choose another, or add it on the Tools page."
                yield f"There is no tool named '{name}'.{cure}"
        for name in self.approve:
            if name not in self.tools:
                cure = nearest(name, self.tools) or " Add it to its tools, or take it out of `approve`."
                yield f"It asks before using '{name}', which is not one of its tools.{cure}"


def _recap(asked: Conversation, calls: list[Message], answer: str) -> Conversation:
    """The finished work as plain text, since providers refuse tool messages in a request that offers no tools."""
    found = "\n".join(message["content"] for message in calls if message["role"] == "tool")
    text = f"{asked.current[0]['content']}\n\nWhat your tools found:\n{found or 'Nothing.'}\n\nYour answer:\n{answer}"
    return Conversation(asked.system, [user(text)], [[turn[0], turn[-1]] for turn in asked.earlier])
