"""The ways in which a path through a flow stops before its last step.

A halt unwinds its own chain only. Groups and maps let their other branches finish, then pass on the weightiest one.
Code that catches exceptions around a step's work must let a `Halt` through.
"""

from typing import Any, ClassVar

from nodes_library.errors import Cure


class Halt(Exception):
    weight: ClassVar[int]


class Ended(Halt):
    """An `end` step gave the run its answer."""

    weight = 1

    def __init__(self, output: Any) -> None:
        self.output = output


class Failed(Halt):
    """A step failed after its retries and has no fallback."""

    weight = 2

    def __init__(self, step: str, reason: str, cure: Cure | None = None) -> None:
        super().__init__(f"Step '{step}' failed: {reason}")
        self.step = step
        self.reason = reason
        self.cure = cure


class Waiting(Halt):
    """A step has put a question to a person and has no answer yet."""

    weight = 3


class Rejected(Halt):
    """A person rejected an approval, which ends the run."""

    weight = 4


def weightiest(halts: list[Halt]) -> Halt:
    return max(halts, key=lambda halt: halt.weight)
