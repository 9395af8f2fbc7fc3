"""Turns a step's text or rows into a file of the kind that its name ends in."""

import json
import re
from contextlib import suppress
from io import BytesIO
from typing import Any

from nodes_library.documents.readers import PICTURES, ending_of
from nodes_library.documents.tables import CELLS, read_table, write_csv
from nodes_library.errors import StepError
from nodes_library.values import as_text

_CANNOT_MAKE = ("pdf", "doc", "xls", "xlsm", "ppt", "pptx", "odt", "ods", "zip", *PICTURES)
_FENCE = re.compile(r"^```\w*[ \t\r]*$", re.MULTILINE)
_TABLE_RULE = re.compile(r"\|?(\s*:?-+:?\s*\|)+(\s*:?-+:?\s*)?")
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,10})(\.[0-9]{0,3}[1-9])?")
_EXCEL_CELL = 32_767


def name_problem(name: str) -> str | None:
    if (ending := ending_of(name)) in _CANNOT_MAKE:
        return f"It cannot make a .{ending} file. End the name in .txt, .md, .docx, .csv, .xlsx, .json or .html."
    return None


def written(name: str, content: Any) -> bytes:
    """The file's bytes. It blocks."""
    if problem := name_problem(name):
        raise StepError(problem, final=True)
    match ending_of(name):
        case "csv" | "tsv" as ending:
            return write_csv(_rows(content), "\t" if ending == "tsv" else ",")
        case "xlsx":
            return _workbook(_rows(content))
        case "docx":
            return _word(as_text(content))
        case "json":
            return json.dumps(_as_data(content), ensure_ascii=False, indent=2).encode(errors="replace")
    return as_text(content).encode(errors="replace")


def _as_data(content: Any) -> Any:
    """What a model's text spells, which it likes to put between fences."""
    if not isinstance(content, str):
        return content
    parts = _FENCE.split(content)
    text = (parts[1] if len(parts) == 3 else content).strip()
    with suppress(ValueError, RecursionError):
        return json.loads(text) if text.startswith(("[", "{")) else text
    return text


def _rows(content: Any) -> list[list[Any]]:
    data = _as_data(content)
    if isinstance(data, str):
        rows = _markdown_table(data) or [row.cells for row in read_table(data.encode(errors="replace"), "The content")]
        return [row + [""] * (len(rows[0]) - len(row)) for row in rows]
    items = data if isinstance(data, list) else [data]
    if items and all(isinstance(item, dict) for item in items):
        columns = list(dict.fromkeys(key for item in items for key in item))
        if len(columns) * len(items) > CELLS:
            raise StepError(f"The table is past the limit of {CELLS:,} cells. Give it fewer rows.", final=True)
        return [columns, *([item.get(column) for column in columns] for item in items)]
    return [item if isinstance(item, list) else [item] for item in items]


def _markdown_table(text: str) -> list[list[Any]]:
    lines = [line.strip() for line in text.splitlines() if "|" in line]
    if len(lines) < 2 or not _TABLE_RULE.fullmatch(lines[1]):
        return []
    rows = (
        re.split(r"(?<!\\)\|", re.sub(r"^\||(?<!\\)\|$", "", line)) for line in lines if not _TABLE_RULE.fullmatch(line)
    )
    return [[cell.strip().replace("\\|", "|") for cell in row] for row in rows]


def _workbook(rows: list[list[Any]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    if any(len(as_text(value)) > _EXCEL_CELL for row in rows for value in row):
        raise StepError(f"An Excel cell holds at most {_EXCEL_CELL:,} characters. Make a .csv file.", final=True)
    workbook, file = Workbook(write_only=True), BytesIO()
    sheet = workbook.create_sheet("Sheet1")

    def cell(value: Any) -> Any:
        if isinstance(value, str) and _PLAIN_NUMBER.fullmatch(value):
            return json.loads(value)
        # Excel keeps 15 digits, so a longer number stays whole only as text.
        if value is None or isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**15):
            return value
        text = WriteOnlyCell(sheet, _NOT_IN_XML.sub("", as_text(value)))
        text.data_type = "s"  # Else a text that starts with = is a formula.
        return text

    for row in rows:
        sheet.append([cell(value) for value in row])
    workbook.save(file)
    return file.getvalue()


def _word(text: str) -> bytes:
    """Markdown's headings, bullets and bold become Word's."""
    from docx import Document

    document, file = Document(), BytesIO()
    document.core_properties.author = document.core_properties.comments = ""
    end = document.add_paragraph()  # Appending searches the whole body each time; inserting before this does not.
    for line in filter(str.strip, _NOT_IN_XML.sub("", text).splitlines()):
        paragraph = end.insert_paragraph_before()
        if mark := re.match(r"(#{1,6}) +|\s*[-*] +", line):
            # By its id, since looking a style up by name takes a millisecond.
            paragraph._p.style = f"Heading{len(mark[1])}" if mark[1] else "ListBullet"
        for number, piece in enumerate(re.split(r"\*\*([^*]+)\*\*", line[mark.end() :] if mark else line)):
            paragraph.add_run(piece).bold = number % 2 == 1 or None
    document.save(file)
    return file.getvalue()
