"""A chat that is kept in a graph's state: its messages, and beside them what only the flow remembers."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage

from builder.engine.run import PassingChat, without_laps
from nodes_library.journal import Entry
from nodes_library.services import Turn

_TURNS_WITH_CALLS = 20


class Conversation(PassingChat):
    def __init__(self, messages: list[AnyMessage], memory: dict[str, Any]) -> None:
        self.values = dict(memory.get("values", {}))
        self._calls: dict[str, dict[str, Any]] = dict(memory.get("calls", {}))
        """For an answer's id, each agent's tool calls on the way to it."""
        self._said = [each for each in messages if isinstance(each, HumanMessage) or _is_answer(each)]

    @property
    def memory(self) -> dict[str, Any]:
        return {"values": self.values, "calls": dict(list(self._calls.items())[-_TURNS_WITH_CALLS:])}

    async def turns(self, step: str, most: int) -> list[Turn]:
        answered = [pair for pair in pairwise(self._said) if [each.type for each in pair] == ["human", "ai"]]
        return [
            Turn(str(message.text), str(answer.text), self._calls.get(str(answer.id), {}).get(step, []))
            for message, answer in answered[-most:]
        ]

    def note_calls(self, answer: AIMessage, entries: Iterable[Entry]) -> None:
        with_calls = [entry for entry in entries if "calls" in entry.detail and not entry.part]
        if calls := {without_laps(entry.key): entry.detail["calls"] for entry in with_calls}:
            self._calls[str(answer.id)] = calls


def _is_answer(message: AnyMessage) -> bool:
    return isinstance(message, AIMessage) and not message.tool_calls
