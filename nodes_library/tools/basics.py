"""Arithmetic and the clock."""

from datetime import datetime
from fractions import Fraction
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import PlainValidator, WithJsonSchema

from nodes_library.errors import StepError
from nodes_library.tools.declare import tool
from nodes_library.values import as_number, shorten

MOST_DIGITS = 300


def _exact(value: Any) -> Fraction:
    number = as_number(value)
    if number is None:
        raise ValueError("it should be a number such as 1200.5")
    if abs(number.adjusted()) >= MOST_DIGITS:
        raise ValueError(f"it should have at most {MOST_DIGITS} digits")
    return Fraction(number)


Number = Annotated[Fraction, PlainValidator(_exact), WithJsonSchema({"type": "number"})]
"""The number as it was written, so that 0.1 + 0.2 is 0.3."""


def _result(exact: Fraction) -> int | float:
    if exact and not Fraction(1, 10**MOST_DIGITS) < abs(exact) < 10**MOST_DIGITS:
        raise StepError(f"The result has more than {MOST_DIGITS} digits.", final=True)
    return int(exact) if exact.denominator == 1 else float(exact)


@tool(group="Arithmetic", safe_to_repeat=True)
async def add(a: Annotated[Number, "The first number"], b: Annotated[Number, "The second number"]) -> int | float:
    """Add two numbers: a + b. To subtract, make b negative."""
    return _result(a + b)


@tool(group="Arithmetic", safe_to_repeat=True)
async def multiply(a: Annotated[Number, "The first number"], b: Annotated[Number, "The second number"]) -> int | float:
    """Multiply two numbers: a * b."""
    return _result(a * b)


@tool(group="Arithmetic", safe_to_repeat=True)
async def divide(
    a: Annotated[Number, "The number to divide"], b: Annotated[Number, "The number to divide by"]
) -> int | float:
    """Divide one number by another: a / b."""
    if not b:
        raise StepError("A number cannot be divided by zero.", final=True)
    return _result(a / b)


@tool(group="Time", safe_to_repeat=True)
def current_time(
    timezone: Annotated[str, "A zone such as Europe/Paris or Asia/Shanghai. Leave out for local time"] = "",
) -> dict[str, str]:
    """Get today's date, the weekday and the time."""
    try:
        now = datetime.now(ZoneInfo(timezone.strip())) if timezone else datetime.now().astimezone()
    except (KeyError, ValueError, OSError):
        raise StepError(
            f"There is no time zone '{shorten(timezone)}'. Use a name such as Europe/Paris or UTC.", final=True
        ) from None
    return {
        "date": f"{now:%Y-%m-%d}",
        "time": f"{now:%H:%M:%S}",
        "weekday": f"{now:%A}",
        "timezone": timezone or f"{now:%Z}",
        "iso": now.isoformat(timespec="seconds"),
    }
