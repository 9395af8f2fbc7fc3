"""Which kinds of file Flowloom reads, and the text of each."""

import csv
from io import StringIO

from nodes_library import limits
from nodes_library.documents.images import shrunk
from nodes_library.documents.opening import OLD_OFFICE, TOO_MUCH_TEXT, ZIP, BadFile, decoded
from nodes_library.documents.pdf import pdf_pages
from nodes_library.documents.tables import Row, read_sheets
from nodes_library.documents.word import word_pages

PDF = "application/pdf"
WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
EXCEL = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
CSV = "text/csv"
MARKDOWN = "text/markdown"
TEXT = "text/plain"
UNKNOWN = "application/octet-stream"
PICTURES = {kind: f"image/{kind}" for kind in ("png", "jpeg", "gif", "webp", "bmp", "tiff")}
PICTURES |= {"jpg": "image/jpeg", "tif": "image/tiff"}
TYPES = {"pdf": PDF, "docx": WORD, "xlsx": EXCEL, "csv": CSV, "md": MARKDOWN, "txt": TEXT, **PICTURES}
TYPES |= {"doc": WORD, "xls": EXCEL, "xlsm": EXCEL, "tsv": CSV, "markdown": MARKDOWN, "json": "application/json"}
"""By the name's ending. Any other file is read as text, if it is text."""

_OTHER_KIND = "is not a kind of file that can be read. Use PDF, Word, text, Markdown, CSV, xlsx, PNG or JPEG."


def ending_of(name: str) -> str:
    return name.rpartition(".")[2].lower() if "." in name else ""


def type_of(data: bytes, name: str) -> str:
    return PDF if data.startswith(b"%PDF-") else TYPES.get(ending_of(name), TEXT)


def is_picture(media_type: str) -> bool:
    return media_type in PICTURES.values()


def read_pages(data: bytes, name: str, media_type: str) -> list[str]:
    """The text of each page or sheet. A picture has none. Blocks, and raises `BadFile`."""
    if is_picture(media_type):
        shrunk(data, name, 16)
        return []
    pages = [page.replace("\r\n", "\n").replace("\r", "\n") for page in _pages(data, name, media_type)]
    if not any(page.strip() for page in pages):
        raise BadFile(name, "has no text in it. Check that it is the right file.")
    if sum(len(page.encode()) for page in pages) > limits.OUTPUT_BYTES:
        raise BadFile(name, TOO_MUCH_TEXT)
    return pages


def _pages(data: bytes, name: str, media_type: str) -> list[str]:
    if not data:
        return []
    if media_type == PDF:
        return pdf_pages(data, name)
    if media_type == WORD:
        return word_pages(data, name)
    if media_type in (EXCEL, CSV):
        return [_sheet(title, rows) for title, rows in read_sheets(data, name).items()]
    if data.startswith((ZIP, OLD_OFFICE, b"{\\rtf")):
        raise BadFile(name, _OTHER_KIND)
    if len(data) > 2 * limits.OUTPUT_BYTES and ending_of(name) in TYPES:
        raise BadFile(name, TOO_MUCH_TEXT)
    try:
        return [decoded(data, name)]
    except BadFile:
        if ending_of(name) in TYPES:
            raise
        raise BadFile(name, _OTHER_KIND) from None


def _sheet(title: str, rows: list[Row]) -> str:
    text = StringIO()
    text.write(f"# {title}\n" if title else "")
    csv.writer(text, lineterminator="\n").writerows(row.cells for row in rows)
    return text.getvalue().rstrip("\n")
