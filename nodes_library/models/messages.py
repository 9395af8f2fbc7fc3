"""Chat messages as plain JSON, so that they can live in the journal."""

import json
import math
from dataclasses import dataclass, field
from typing import Any

Message = dict[str, Any]
"""A message in the Chat Completions form.

An assistant's may also have `private`: reasoning and signatures, which go back only to the model named in its `from`.
A user's may have `pictures`, as data URLs. Such a message is made anew for each request and never kept.
"""


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} cannot be kept as JSON.")
    return number


DECODER = json.JSONDecoder(strict=False, parse_constant=_finite, parse_float=_finite)
"""Reads JSON as models write it, with raw line breaks inside texts."""


def user(text: str) -> Message:
    return {"role": "user", "content": text}


def assistant(text: str) -> Message:
    return {"role": "assistant", "content": text}


def arguments_of(call: dict[str, Any]) -> dict[str, Any] | None:
    """A tool call's arguments, or None if they are not a JSON object."""
    try:
        arguments = DECODER.decode(call["function"]["arguments"])
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None


@dataclass
class Conversation:
    """One leading system message, whole earlier turns, and this turn, which ends on a user or tool message."""

    system: str
    current: list[Message]
    earlier: list[list[Message]] = field(default_factory=list)

    def messages(self) -> list[Message]:
        head = [{"role": "system", "content": self.system}] if self.system else []
        return [*head, *(message for turn in self.earlier for message in turn), *self.current]

    def told(self, more: str) -> "Conversation":
        """A copy with more instructions."""
        return Conversation(f"{self.system}\n\n{more}".strip(), list(self.current), self.earlier)

    def forget_half(self) -> bool:
        """Drop the older half of the earlier turns. False if there are none."""
        count = len(self.earlier)
        del self.earlier[: (count + 1) // 2]
        return count > 0
