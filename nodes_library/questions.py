"""What a run asks of a person, and what they answer."""

from typing import Literal

from pydantic import BaseModel, JsonValue


class Question(BaseModel):
    kind: Literal["approval", "tool", "ask", "cut_off"]
    """`cut_off` is about outside work with an unknown outcome. An approval repeats it; a value stands as its result."""
    message: str
    value: JsonValue = None
    """What is up for approval: the step's input, or a tool call's arguments."""
    tool: str | None = None


class Answer(BaseModel):
    approved: bool = True
    value: JsonValue = None
    """The reply to an `ask`, or the edited value. None leaves the value as it was."""
    comment: str = ""
