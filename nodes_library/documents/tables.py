"""Reads the rows of CSV and xlsx files as spreadsheets save them, and writes CSV that is safe to open."""

import csv
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import date, datetime, time
from io import StringIO
from typing import Any

from nodes_library import limits
from nodes_library.documents.opening import OLD_OFFICE, ZIP, BadFile, check_size, decoded, office_file
from nodes_library.values import as_number, as_text

CELLS = 2_000_000
_TOO_MANY = f"is past the limit of {CELLS:,} cells. Split it into smaller files."
_SAMPLE_CHARACTERS = 16_000

csv.field_size_limit(limits.UPLOAD_BYTES)


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    """The line on which it starts in a CSV file, or its row in a sheet, from 1."""
    cells: list[str]
    """Without spaces around them, and without the empty ones at the end, so rows may differ in length."""


def read_table(data: bytes, name: str) -> list[Row]:
    """The rows that are not empty, of a CSV file or of a workbook's first sheet that has any. Raises `BadFile`."""
    return next(iter(read_sheets(data, name).values()), [])


def read_sheets(data: bytes, name: str) -> dict[str, list[Row]]:
    """The rows of each visible sheet that has any. A CSV file is one sheet with an empty name."""
    check_size(data, name)
    if data.startswith(b"%PDF"):
        raise BadFile(name, "is a PDF, not a table. Save the table as CSV or xlsx.")
    is_workbook = data.startswith((ZIP, OLD_OFFICE))
    sheets: dict[str, list[Row]] = {}
    seen = 0
    for sheet, number, written in (_workbook_rows if is_workbook else _csv_rows)(data, name):
        seen += len(written) or 1
        if seen > CELLS:
            raise BadFile(name, _TOO_MANY)
        cells = [cell.replace("\r\n", "\n").strip() for cell in written]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            sheets.setdefault(sheet, []).append(Row(number, cells))
    return sheets


def write_csv(rows: Iterable[Iterable[Any]], delimiter: str = ",") -> bytes:
    """A file that Excel opens in any language, and in which no text is taken for a formula."""
    written = StringIO()
    csv.writer(written, delimiter=delimiter).writerows([_harmless(as_text(cell)) for cell in row] for row in rows)
    return written.getvalue().encode("utf-8-sig", errors="replace")


def _harmless(text: str) -> str:
    formula = text.lstrip().startswith(tuple("=+-@＝＋－＠")) and as_number(text) is None
    return f"'{text}" if formula else text


def _csv_rows(data: bytes, name: str) -> Iterator[tuple[str, int, list[str]]]:
    from clevercsv import Sniffer

    if max(map(data.count, b"\n,;\t")) > 2 * CELLS:
        raise BadFile(name, _TOO_MANY)
    text = decoded(data, name)
    dialect = Sniffer().sniff(text[:_SAMPLE_CHARACTERS], delimiters=",;\t")
    delimiter = (dialect and dialect.delimiter) or ","
    if stated := re.match(r"sep=([,;\t|])(?=[\r\n])", text):  # A line for Excel, which does not show it.
        delimiter, text = stated[1], text[stated.end() :]
    reader = csv.reader(StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield "", line, cells
            line = reader.line_num + 1
    except csv.Error:
        cure = 'Put the whole cell in quotation marks, and write each one inside it twice: "Say ""yes"" now".'
        raise BadFile(name, f"has a stray quotation mark in the row on line {line}. {cure}") from None


def _workbook_rows(data: bytes, name: str) -> Iterator[tuple[str, int, list[str]]]:
    from openpyxl import load_workbook

    warnings.filterwarnings("ignore", module="openpyxl")
    with (
        office_file(data, name, "Excel", ".xlsx") as file,
        closing(load_workbook(file, read_only=True, data_only=True, keep_links=False)) as workbook,
    ):
        sheets: list[Any] = workbook.worksheets
        for sheet in sheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # Many programs state a wrong size.
                for number, cells in enumerate(sheet.iter_rows(), 1):
                    yield sheet.title, number, [_shown(cell) for cell in cells]


def _shown(cell: Any) -> str:
    """A cell's value, as the same sheet saved as CSV would have it."""
    match value := cell.value:
        case None:
            return ""
        case str():
            return value.replace("_x000D_", "\r")
        case bool():
            return str(value).upper()
        case int() | float() if cell.number_format.endswith("%"):
            return f"{value * 100:.15g}%"
        case int() | float() if value == int(value) and abs(value) < 1e21:
            padded = set(cell.number_format) == {"0"}
            return str(int(value)).zfill(len(cell.number_format) if padded else 0)
        case float():
            return f"{value:.15g}"
        case datetime() if value.time() == time():
            return date.isoformat(value)
    return str(value)
