"""How a node declares its settings. Validation, the form, the schema and the reference all read these."""

from enum import Enum
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue


class Holds(Enum):
    """Marks a field whose content the checks and edits must look into."""

    LIQUID = "liquid"
    PYTHON = "python"
    STEPS = "steps"


Template = Annotated[str, Holds.LIQUID]
"""Text that is filled in before use."""

TemplateValue = Annotated[JsonValue, Holds.LIQUID]
"""Any JSON value; each text inside it is filled in."""

Python = Annotated[str, Holds.PYTHON]
"""Source for the sandbox, which reads the same names as a template."""

Steps = Annotated[list[Any], Holds.STEPS]
"""A chain. Its steps stay plain data here, so that one bad step does not hide the others' problems."""

Widget = Literal[
    "line", "text", "lines", "json", "connection", "secret", "model", "tool", "tools", "arguments", "flow", "collection"
]
"""A form control, for where the field's type does not decide it.

`line` and `text` are one or several lines of text, `lines` is a list with one entry a line, `json` is any value, and
`arguments` has one field per parameter of the chosen tool. The others offer what is saved or installed.
"""


class Settings(BaseModel):
    """Base of everything that is read from a flow file."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )


def setting(
    default: Any,
    title: str,
    about: str,
    *,
    widget: Widget | None = None,
    advanced: bool = False,
    shown_if: dict[str, list[Any]] | None = None,
    unusual_if: dict[str, list[Any]] | None = None,
    labels: dict[str, str] | None = None,
    **rules: Any,
) -> Any:
    """Declare a field. `...` as the default makes it required; `rules` are pydantic's, such as `ge=1`.

    `shown_if` shows it in the form only while other settings have one of the listed values, as in
    `{"router.by": ["rules"]}`. `unusual_if` hides it there while it is empty and they have such a value.
    `labels` are the form's words for the values of a choice.
    """
    hints: dict[str, Any] = {"widget": widget, "advanced": advanced, "labels": labels}
    hints |= {"shown_if": shown_if, "unusual_if": unusual_if}
    extra = {name: value for name, value in hints.items() if value}
    return Field(default, title=title, description=about, json_schema_extra=extra, **rules)
