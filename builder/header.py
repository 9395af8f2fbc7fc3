"""A flow's own settings, and the values that a run takes for its inputs."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import JsonValue, model_validator

from builder.flow_file import INCLUDED
from nodes_library import limits
from nodes_library.errors import FlowloomError
from nodes_library.settings import Settings, Steps, setting
from nodes_library.values import as_number, as_text, nearest, shorten

_YES_NO = {"true": True, "yes": True, "y": True, "1": True, "false": False, "no": False, "n": False, "0": False}


class BadInput(FlowloomError):
    """A message or input value that a run cannot start with."""


class Input(Settings):
    name: str = setting(..., "Name", "Read it as {{ inputs.NAME }}.", min_length=1)
    type: Literal["text", "number", "yes_no", "choice"] = setting(
        "text", "Kind", "What may be filled in.", labels={"yes_no": "Yes or no"}
    )
    options: list[str] = setting(
        [], "Options", "For a choice: one a line.", widget="lines", shown_if={"type": ["choice"]}
    )
    default: JsonValue = setting(None, "Default", "Without one, the input must be filled in.", widget="line")

    def read(self, given: Any) -> Any:
        """The value in this input's type, also when it arrives as text."""
        if self.type == "text":
            return as_text(given)
        word = as_text(given).strip().casefold()
        if self.type == "number" and (number := as_number(given)) is not None and abs(number.adjusted()) < 300:
            return int(number) if number == number.to_integral_value() else float(number)
        if self.type == "yes_no" and word in _YES_NO:
            return _YES_NO[word]
        if self.type == "choice" and (same := [each for each in self.options if each.casefold() == word]):
            return given if given in same else same[0]
        wanted = {"number": "a number such as 1234.5", "yes_no": "yes or no", "choice": f"one of {self.options}"}
        raise BadInput(f"The input '{self.name}' must be {wanted[self.type]}, not \"{shorten(given)}\".")


class Header(Settings):
    flowloom: int = setting(1, "Format", "The version of the file format.")
    name: str = setting("Untitled flow", "Name", "Shown in the list of flows.")
    description: str = setting("", "Description", "What the flow does.", widget="text")
    samples: list[str] = setting([], "Sample messages", "Offered in an empty chat, one a line.", widget="lines")
    inputs: list[Input] = setting([], "Inputs", "Fields to fill in beside the chat.")
    constants: dict[str, JsonValue] = setting({}, "Constants", "Read them as {{ constants.NAME }}.")
    max_model_calls: int = setting(
        limits.MODEL_CALLS, "Most model calls in a run", "A run that needs more fails.", advanced=True, ge=1
    )
    steps: Steps = setting([], "Steps", "The flow's chain.")

    @model_validator(mode="before")
    @classmethod
    def _without_parts(cls, data: Any) -> Any:
        return {key: value for key, value in data.items() if key != INCLUDED} if isinstance(data, dict) else data

    def read_inputs(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """A value for each input, from what was given or its default."""
        known = [field.name for field in self.inputs]
        for name in given:
            if name not in known:
                raise BadInput(f"The flow '{self.name}' has no input '{name}'.{nearest(name, known)}")
        values = {}
        for field in self.inputs:
            value = field.default if given.get(field.name) is None else given[field.name]
            if value is None:
                raise BadInput(f"The flow '{self.name}' needs a value for its input '{field.name}'.")
            values[field.name] = field.read(value)
        return values
