"""Step outputs are JSON values. This is how they turn into text and numbers."""

import json
from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from difflib import get_close_matches
from typing import Any
from unicodedata import normalize

from nodes_library import limits
from nodes_library.errors import StepError


def as_text(value: Any) -> str:
    """Text stays as it is, nothing is empty, and the rest is JSON in its own characters."""
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def as_number(value: Any) -> Decimal | None:
    """The exact number that a value is or spells, or None."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    text = normalize("NFKC", str(value)).replace("\N{MINUS SIGN}", "-")
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    return number if number.is_finite() and "_" not in text else None


def is_empty(value: Any) -> bool:
    return value is None or value in ([], {}) or (isinstance(value, str) and not value.strip())


def shorten(value: Any, width: int = 60) -> str:
    """A value on one line of at most `width` characters."""
    line = " ".join(as_text(value)[: width * 8].split())
    return line if len(line) <= width else line[: width - 1] + "…"


def check_output(value: Any) -> Any:
    """The value itself, if a step may give it: JSON, and within the size limit."""
    try:
        size = len(
            (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, allow_nan=False)).encode()
        )
    except (TypeError, ValueError, RecursionError) as error:
        raise StepError(f"Its output is not plain JSON data ({error}).", final=True) from None
    if size > limits.OUTPUT_BYTES:
        limit = limits.OUTPUT_BYTES // limits.MB
        raise StepError(f"Its output is past the limit of {limit} MB. Have it give less.", final=True)
    return value


def nearest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest known word, or nothing."""
    folded = {each.casefold(): each for each in known}
    close = get_close_matches(word.casefold()[:100], folded, n=1)
    return f" Did you mean '{folded[close[0]]}'?" if close else ""
