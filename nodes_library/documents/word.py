"""The text of a Word file, with its headings, lists and tables written as in Markdown."""

import re
from collections.abc import Iterator
from typing import Any

from nodes_library.documents.opening import office_file

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_UNSEEN = (
    f"{_W}pPr",
    f"{_W}del",
    f"{_W}moveFrom",
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
)
_MARKS = {f"{_W}tab": "\t", f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}noBreakHyphen": "-"}
_PAGE_END = "\f"
_FULL_PAGE_BYTES = 4_000


def word_pages(data: bytes, name: str) -> list[str]:
    """Page by page where the file tells how it was laid out, and otherwise as one page."""
    from docx import Document
    from docx.oxml.parser import parse_xml

    with office_file(data, name, "Word", ".docx") as file:
        document = Document(file)
        body = document.element.body
        laid_out = body.find(f".//{_W}lastRenderedPageBreak") is not None
        writer = _Writer({style.style_id: style.name or "" for style in document.styles}, laid_out)
        pages = [page.strip() for page in "\n\n".join(writer.blocks(body)).split(_PAGE_END)]
        # Breaks that were put in by hand are all the breaks only if no part is longer than a page.
        if not laid_out and any(len(page.encode()) > _FULL_PAGE_BYTES for page in pages):
            pages = ["\n\n".join(pages)]
        parts = [link.target_part for link in document.part.rels.values() if _is_margin(link.reltype)]
        margins = dict.fromkeys(block for part in parts for block in writer.blocks(parse_xml(part.blob)))
        pages[-1] = "\n\n".join([pages[-1], *margins]).strip()
    return pages


def _is_margin(relation: str) -> bool:
    return relation.endswith(("/footnotes", "/endnotes", "/header", "/footer"))


class _Writer:
    def __init__(self, styles: dict[str, str], laid_out: bool) -> None:
        self.styles, self.laid_out = styles, laid_out

    def blocks(self, holder: Any) -> Iterator[str]:
        for element in holder:
            if element.tag == f"{_W}p":
                text = self._text(element).strip(" \n\t")
                if words := text.lstrip(_PAGE_END):
                    yield text.removesuffix(words) + self._prefix(element) + words
                elif text:
                    yield text
            elif element.tag == f"{_W}tbl":
                yield "\n".join(map(self._row, _nearest(element, f"{_W}tr")))
            else:
                yield from self.blocks(element)

    def _prefix(self, paragraph: Any) -> str:
        style = self.styles.get(paragraph.style, "")
        if heading := re.fullmatch(r"Heading ([1-6])|Title", style):
            return "#" * int(heading[1] or 1) + " "
        return "- " if style.startswith("List") or paragraph.find(f"{_W}pPr/{_W}numPr") is not None else ""

    def _row(self, row: Any) -> str:
        cells = [self._text(cell) for cell in _nearest(row, f"{_W}tc")]
        # Each cell of a row that starts a new page says so.
        ends = max((cell.count(_PAGE_END) for cell in cells), default=0)
        return _PAGE_END * ends + f"| {' | '.join(' '.join(cell.split()) for cell in cells)} |"

    def _text(self, element: Any) -> str:
        if element.tag in _UNSEEN:
            return ""
        if element.tag == f"{_W}t":
            return str(element.text or "")
        if element.tag == f"{_W}lastRenderedPageBreak" or (element.get(f"{_W}type") == "page" and not self.laid_out):
            return _PAGE_END
        inner = "".join(map(self._text, element))
        return f"{inner}\n" if element.tag == f"{_W}p" else _MARKS.get(element.tag, inner)


def _nearest(holder: Any, tag: str) -> Iterator[Any]:
    """The outermost elements of a kind, which form controls may have wrapped."""
    for element in holder:
        yield from [element] if element.tag == tag else _nearest(element, tag)
