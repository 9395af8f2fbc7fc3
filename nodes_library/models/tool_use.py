"""Offers tools to a model and carries out its calls, each one once, after a person's approval where that is asked."""

import asyncio
import re
from collections.abc import Collection, Iterable
from typing import Any
from zlib import crc32

from nodes_library.errors import StepError
from nodes_library.halts import Halt, weightiest
from nodes_library.models.memory import clip
from nodes_library.models.messages import Message, arguments_of
from nodes_library.questions import Question
from nodes_library.step import Step
from nodes_library.tools.tool import Tool
from nodes_library.values import as_text, check_output, shorten

RESULT_CHARACTERS = 60_000
CALLS_AT_ONCE = 50


def _safe_name(name: str) -> str:
    """A name that every provider accepts, and that no other tool shares."""
    if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", name):
        return name
    return f"tool_{re.sub(r'[^A-Za-z0-9]+', '_', name)[:48]}_{crc32(name.encode()):08x}"


class Toolbox:
    def __init__(self, tools: Iterable[Tool], approve: Collection[str]) -> None:
        self._tools = {_safe_name(tool.name): tool for tool in tools}
        self._approve = approve
        self.offer = [
            {
                "type": "function",
                "function": {"name": name, "description": tool.description or tool.name, "parameters": tool.parameters},
            }
            for name, tool in self._tools.items()
        ]

    async def answer(self, step: Step, number: int, calls: list[dict[str, Any]]) -> list[Message]:
        """One message for each call of reply `number`. A call that waits for a person holds up no other."""
        work = (self._result(step, f"{number}.{index}", call) for index, call in enumerate(calls[:CALLS_AT_ONCE], 1))
        results = await asyncio.gather(*work, return_exceptions=True)
        if raised := [result for result in results if isinstance(result, BaseException)]:
            halts = [error for error in raised if isinstance(error, Halt)]
            raise weightiest(halts) if halts else raised[0]
        results += [f"Error: not run. Make at most {CALLS_AT_ONCE} calls at once."] * (len(calls) - len(results))
        return [
            {"role": "tool", "tool_call_id": call["id"], "content": result}
            for call, result in zip(calls, results, strict=True)
        ]

    async def _result(self, step: Step, label: str, call: dict[str, Any]) -> str:
        name, arguments = call["function"]["name"], arguments_of(call)
        tool = self._tools.get(name)
        if tool is None:
            return f"Error: there is no tool '{shorten(name)}'. The tools are: {', '.join(self._tools)}."
        if arguments is None:
            written = shorten(call["function"]["arguments"], 200)
            return f"Error: the arguments must be one JSON object, but they were: {written}"
        notes = ""
        if tool.name in self._approve:
            question = Question(
                kind="tool", message=f"May '{step.id}' use {tool.name}?", value=arguments, tool=tool.name
            )
            answer = await step.ask(f"approve {label}", question)
            said = f" They said: {answer.comment}" if answer.comment.strip() else ""
            if not answer.approved:
                return f"A person rejected this call, so it was not run. Do not repeat it.{said}"
            if answer.value is not None and answer.value != arguments:
                changed = f"A person changed the arguments to {as_text(answer.value)}"
                if not isinstance(answer.value, dict):
                    return f"{changed}, which is not an object, so the call was not run.{said}"
                arguments, notes = answer.value, f"\n\n({changed}, and this is the result for those.{said})"
            elif said:
                notes = f"\n\n(A person approved this call.{said})"
        outcome = await step.once(f"tool {label}", lambda part: _call(part, tool, arguments))
        text = f"Error: {outcome['error']}" if "error" in outcome else as_text(outcome["result"])
        return (clip(text, RESULT_CHARACTERS) if text.strip() else "(The tool gave back nothing.)") + notes


async def _call(step: Step, tool: Tool, arguments: dict[str, Any]) -> dict[str, Any]:
    """A failure is an outcome too: the model has been told of it, so a resumed run must not try the call again."""
    step.detail.update(tool=tool.name, arguments=arguments)
    step.progress(f"Using {tool.name}")
    try:
        return {"result": check_output(await tool.use(step, arguments))}
    except StepError as error:
        if error.cure:
            raise
        return {"error": str(error)}
