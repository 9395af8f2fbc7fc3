"""Step outputs are JSON values. This is how they turn into text and numbers."""

import json
from decimal import Decimal, InvalidOperation
from typing import Any
from unicodedata import normalize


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
