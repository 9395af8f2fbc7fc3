"""Writes values and calls as Python source, laid out as a formatter would. Text only ever becomes a string literal."""

import keyword
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from unicodedata import east_asian_width

WIDTH = 120
_INDENT = "    "


@dataclass(frozen=True)
class Code:
    """A name or expression, written as it is."""

    text: str


@dataclass(frozen=True)
class Call:
    function: str
    arguments: Sequence[Any] = ()
    keywords: Mapping[str, Any] = field(default_factory=dict)


def assignment(name: str, value: Any) -> str:
    return "\n".join(_lines(f"{name} = ", value, "", ""))


def import_line(module: str, names: Sequence[str]) -> str:
    line = f"from {module} import {', '.join(names)}"
    if len(line) <= WIDTH:
        return line
    return "\n".join([f"from {module} import (", *(f"{_INDENT}{name}," for name in names), ")"])


def _literal(text: str) -> str:
    quote = "'" if text.count('"') > text.count("'") else '"'
    letters = (f"\\{each}" if each == quote else each if each in "'\"" else repr(each)[1:-1] for each in text)
    return f"{quote}{''.join(letters)}{quote}"


def _width(line: str) -> int:
    return len(line) if line.isascii() else len(line) + sum(east_asian_width(each) in "WF" for each in line)


def _bracketed(value: Any) -> tuple[str, list[tuple[str, Any]], str] | None:
    """What opens it, each item with what stands before it, and what closes it."""
    if isinstance(value, Call):
        plain = {key: item for key, item in value.keywords.items() if _is_keyword_name(key)}
        others = {key: item for key, item in value.keywords.items() if key not in plain}
        items = [*(("", item) for item in value.arguments), *((f"{key}=", item) for key, item in plain.items())]
        return f"{value.function}(", items + [("**", others)] * bool(others), ")"
    if isinstance(value, dict):
        return "{", [(f"{_literal(key)}: ", item) for key, item in value.items()], "}"
    return ("[", [("", item) for item in value], "]") if isinstance(value, list) else None


def _is_keyword_name(key: str) -> bool:
    return key.isascii() and key.isidentifier() and not keyword.iskeyword(key)


def _flat(value: Any) -> str:
    if brackets := _bracketed(value):
        return brackets[0] + ", ".join(before + _flat(item) for before, item in brackets[1]) + brackets[2]
    if isinstance(value, Code):
        return value.text
    return _literal(value) if isinstance(value, str) else repr(value).replace("e+", "e")


def _lines(before: str, value: Any, after: str, indent: str) -> Iterator[str]:
    line, inner = indent + before + _flat(value) + after, indent + _INDENT
    if _width(line) > WIDTH and (brackets := _bracketed(value)) and brackets[1]:
        yield indent + before + brackets[0]
        for item_before, item in brackets[1]:
            yield from _lines(item_before, item, ",", inner)
        yield indent + brackets[2] + after
    elif _width(line) > WIDTH and isinstance(value, str):
        yield f"{indent}{before}("
        yield from (inner + _literal(piece) for piece in _pieces(value, max(WIDTH - len(inner), 40)))
        yield f"{indent}){after}"
    else:
        yield line


def _pieces(text: str, room: int) -> Iterator[str]:
    """The text in pieces that each fit on a line. They end with its own lines, or else with a word."""
    if _width(_literal(text)) <= room:
        yield text
        return
    piece = ""
    for word in re.findall(r"[!-~]{1,30} ?\n?|(?s:.)\n?", text):
        if piece.endswith("\n") or (piece and _width(_literal(piece + word)) > room):
            yield piece
            piece = ""
        piece += word
    yield piece
