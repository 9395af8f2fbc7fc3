"""Cuts a document into passages that are short enough for the meaning models and never cross a page or heading."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from nodes_library.documents.pdf import SCAN
from nodes_library.documents.readers import CSV, EXCEL, MARKDOWN, PDF, WORD
from nodes_library.values import shorten

BYTES = 520
"""About 90 English words or 170 Chinese characters, which both models read whole."""

_PIECE = re.compile(r".{1,160}?(?:[.!?](?:\s+|\Z)|[。！？；]\s*|\n\s*|\Z)|.{1,160}\s|.{1,160}", re.DOTALL)
_HEADING = re.compile(r"#{1,6}[ \t]+(\S.*)")


class Passage(NamedTuple):
    page: int | None
    section: str
    """The heading or sheet that it is under."""
    columns: str
    """For rows of a table, the row that names the columns."""
    text: str

    def for_search(self) -> str:
        return "\n".join(filter(None, (self.section, self.columns, self.text)))


def split(pages: list[str], media_type: str) -> list[Passage]:
    numbered = media_type == PDF or (media_type == WORD and len(pages) > 1)
    passages, section = [], ""
    for number, page in enumerate(pages, 1):
        if media_type in (CSV, EXCEL):
            title, _, rows = page.partition("\n") if media_type == EXCEL else ("", "", page)
            lines = rows.splitlines(keepends=True)
            columns = shorten(max(lines[:5], key=lambda line: line.count(",")), 200)
            pieces = (piece for line in lines for piece in (_PIECE.findall(line) if len(line) > BYTES else [line]))
            passages += [Passage(None, title.removeprefix("# "), columns, text) for text in _packed(pieces)]
        elif page != SCAN:
            for heading, body in _sections(page) if media_type in (MARKDOWN, WORD) else [("", page)]:
                section = heading or section
                texts = _packed(iter(_PIECE.findall(body)))
                passages += [Passage(number if numbered else None, section, "", text) for text in texts]
    return passages


def _sections(text: str) -> Iterator[tuple[str, str]]:
    """Each heading with the text under it. A heading with none stays with the next one's text."""
    heading, lines, fenced, has_body = "", list[str](), False, False
    for line in text.splitlines(keepends=True):
        fenced ^= line.startswith(("```", "~~~"))
        found = None if fenced else _HEADING.match(line)
        if found and has_body:
            yield heading, "".join(lines)
            lines, has_body = [], False
        if found:
            heading = shorten(found[1].strip("# "), 80)
        has_body = has_body or (not found and bool(line.strip()))
        lines.append(f"{found[1]}\n" if found else line)
    yield heading, "".join(lines)


def _packed(pieces: Iterator[str]) -> Iterator[str]:
    text = ""
    for piece in pieces:
        if len(text.encode()) + len(piece.encode()) > BYTES:
            yield from [text] if text.strip() else []
            text = ""
        text += piece
    yield from [text] if text.strip() else []
