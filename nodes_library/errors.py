"""The errors that people read. Each message says what went wrong and what to do."""

from typing import Literal

Cure = Literal["connect_model"]
"""A cure that the page can offer as a button."""


class FlowloomError(Exception):
    """Something that the user can put right. It is shown as its message, never as a traceback."""


class StepError(FlowloomError):
    """A step could not do its work. The engine adds the step's name to the message.

    `final` marks a failure that trying again cannot mend, so the step's `retries` are not spent on it.
    """

    def __init__(self, message: str, *, final: bool = False, cure: Cure | None = None) -> None:
        super().__init__(message)
        self.final = final
        self.cure = cure


class NoSuchSecret(StepError):
    """No secret has this name, as opposed to one that is there and cannot be read."""


class Unanswered(StepError):
    """A call went out and no answer came, so nobody knows whether it had its effect."""
