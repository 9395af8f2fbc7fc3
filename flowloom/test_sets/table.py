"""The columns of a test set, and the table as a file."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from io import StringIO
from unicodedata import normalize

from builder.header import Header
from nodes_library import limits
from nodes_library.documents.opening import ZIP, BadFile, decoded
from nodes_library.documents.tables import Row, read_sheets, write_csv
from nodes_library.values import shorten
from storage.test_sets import Cells

MOST_ROWS = limits.ITEMS
CHECKS = ("branch", "contains", "equals", "criterion")
INPUTS = "inputs."
"""Starts the name of a column that fills one of the flow's inputs."""

_OWN = ("input", *CHECKS)
_OTHER_NAMES = {
    spelling: column
    for column, spellings in {
        "input": "message 输入 消息",
        "branch": "branches 分支",
        "contains": "contain 包含",
        "equals": "equal 等于",
        "criterion": "judge criteria 标准",
    }.items()
    for spelling in spellings.split()
}
_REMARKS = re.compile(r"|#|id|no|number|row|name|notes?|comments?|序号|备注")
_HEADER_WITHIN = 30
_KEPT_AS_TEXT = re.compile(r"^'(?=\s*[-=+@＝＋－＠])")


@dataclass(frozen=True)
class Table:
    rows: list[tuple[int, Cells]]
    """Each with its number in the file."""
    left_out: list[str]
    """The columns that mean nothing to a test."""


def columns_of(rows: Iterable[Cells]) -> list[str]:
    """The columns in use, in their usual order."""
    used = dict.fromkeys(column for cells in rows for column in cells)
    return ["input", *(column for column in used if column.startswith(INPUTS)), *(c for c in CHECKS if c in used)]


def write_cases(rows: Sequence[Cells]) -> bytes:
    columns = columns_of(rows)
    return write_csv([columns, *([cells.get(column) for column in columns] for cells in rows)])


def read_cases(data: bytes, name: str, flow: Header) -> Table:
    """The tests in a CSV or xlsx file. Raises `BadFile`. It blocks."""
    names = _Names(flow)
    header, body = _header_and_body(data, name, names)
    columns = [names.column(cell) for cell in header.cells]
    _check_header(header, columns, name, names)
    if len(columns) == 1 and not data.startswith(ZIP):
        body = _whole_lines(data, name, header) or body
    rows = []
    for row in body:
        if len(row.cells) > len(columns):
            cure = "Name every column, and put quotation marks around text that has a comma or semicolon in it."
            raise BadFile(name, f"has more cells in row {row.number} than its header has names. {cure}")
        pairs = zip(columns, row.cells, strict=False)
        cells = {column: _KEPT_AS_TEXT.sub("", text) for column, text in pairs if column and text}
        header_again = len(columns) > 1 and row.cells == header.cells
        if cells and not header_again and row.cells != ["```"]:
            rows.append((row.number, cells))
    if not rows:
        raise BadFile(name, "has no messages under its header. Add a row for each test.")
    if len(rows) > MOST_ROWS:
        raise BadFile(name, f"is past the limit of {MOST_ROWS:,} tests. Split it into smaller files.")
    return Table(rows, [cell for cell, column in zip(header.cells, columns, strict=True) if cell and not column])


def _folded(text: str) -> str:
    return " ".join(normalize("NFKC", text[:200]).casefold().replace("_", " ").split()).strip(":*. ")


class _Names:
    """What a header's cells may say."""

    def __init__(self, flow: Header) -> None:
        self.known = dict(_OTHER_NAMES)
        for field in flow.inputs:
            self.known[_folded(field.name)] = self.known[_folded(INPUTS + field.name)] = INPUTS + field.name
        self.known |= {column: column for column in _OWN}

    def column(self, cell: str) -> str | None:
        folded = _folded(cell)
        return self.known.get(folded) or self.known.get(folded.removeprefix("expected "))


def _header_and_body(data: bytes, name: str, names: _Names) -> tuple[Row, list[Row]]:
    """The header is the row near the top that names the most columns, on the first sheet that has one."""
    sheets = list(read_sheets(data, name).values())
    for rows in sheets:
        named = [{names.column(cell) for cell in row.cells} - {None} for row in rows[:_HEADER_WITHIN]]
        if headers := [at for at, columns in enumerate(named) if "input" in columns]:
            at = max(headers, key=lambda at: len(named[at]))
            return rows[at], rows[at + 1 :]
    found = f'It starts with "{shorten(", ".join(sheets[0][0].cells))}".' if sheets else "It is empty."
    cure = f"Put a row of column names above the messages: input, and any of {', '.join(CHECKS)}."
    raise BadFile(name, f"has no column named 'input'. {found} {cure}")


def _check_header(header: Row, columns: list[str | None], name: str, names: _Names) -> None:
    """A check that is left out because of its column's name would let every row pass."""
    for twice, count in Counter(filter(None, columns)).items():
        if count > 1:
            raise BadFile(name, f"has {count} columns for '{twice}'. Keep one of them.")
    for cell, column in zip(header.cells, columns, strict=True):
        if column or _REMARKS.fullmatch(folded := _folded(cell)):
            continue
        close = get_close_matches(folded, names.known, n=1, cutoff=0.75)
        if close or folded.startswith(("expect", INPUTS)) or not set(columns) & set(CHECKS):
            guess = f" Did you mean '{names.known[close[0]]}'?" if close else ""
            cure = f"Name it {', '.join(CHECKS)} or after one of the flow's inputs, or 'note' to leave it out."
            raise BadFile(name, f"has a column '{shorten(cell)}' that Flowloom does not know.{guess} {cure}")


def _whole_lines(data: bytes, name: str, header: Row) -> list[Row] | None:
    """Under a header with no separator in it, commas and semicolons are part of the messages."""
    reader = csv.reader(StringIO(decoded(data, name), newline=""), delimiter="\x1f")
    rows, line = {}, 1
    for cells in reader:
        rows[line] = "\x1f".join(cells).replace("\r\n", "\n").strip()
        line = reader.line_num + 1
    if rows.get(header.number) != header.cells[0]:
        return None
    return [Row(number, [text]) for number, text in rows.items() if number > header.number and text]
