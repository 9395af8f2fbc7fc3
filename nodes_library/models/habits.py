"""What one model at one endpoint accepts, as far as its preset and its refusals have shown."""

import re
from dataclasses import dataclass, field
from typing import Literal

from nodes_library.models.presets import Way

Habit = Literal[
    "responses",
    "max_completion_tokens",
    "no_temperature",
    "no_stream_options",
    "no_stream",
    "no_system",
    "no_reasoning",
    "needs_reasoning",
    "needs_signature",
]

_NO = r"(?=.*(unsupported|not support|deprecated|unknown|unrecognized|not permitted|not allowed|only the default))"

_LESSONS: dict[Habit, str] = {
    "responses": r"v1/responses|responses api",
    "max_completion_tokens": rf"^{_NO}.*max_completion_tokens",
    "no_temperature": rf"^{_NO}.*temperature|temperature.{{0,20}}only 1 ",
    "no_stream_options": r"stream_options|include_usage",
    "no_stream": r"verified to stream|tools with stream|stream(ing)?\W+(mode )?(is |does )?(not support|unsupported)",
    "no_system": rf"^{_NO}.*\bsystem\W+(role|message|with this)|developer instruction is not enabled",
    "no_reasoning": rf"^{_NO}.*\breasoning(_content|_details)?\b",
    "needs_reasoning": r"reasoning_content.*(passed back|missing)|missing.*reasoning_content",
    "needs_signature": r"missing.*thought.signature",
}


@dataclass
class Habits:
    ways: list[Way]
    """The ways to ask for structured output that are still worth trying, best first."""
    known: set[Habit] = field(default_factory=set)

    def learn(self, said: str, applied: frozenset[Habit]) -> bool:
        """Take a lesson from a refusal of a request that was built with `applied`. True if another try will differ."""
        for habit, sign in _LESSONS.items():
            if habit not in applied and re.search(sign, said, re.I | re.S):
                self.known.add(habit)
                return True
        return False
