"""A program that reads a PDF from its input and writes each page's text as JSON.

It runs apart because PDFium is not safe across threads, and a hostile file may exhaust or crash it.
"""

import json
import sys
from typing import Any

_MEMORY_BYTES = 2 << 30


def _read(data: bytes, most_pages: int, most_characters: int) -> dict[str, Any]:
    import pypdfium2
    from pypdfium2 import raw

    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        return {"fault": "locked" if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY) else "damaged"}
    if len(document) > most_pages:
        return {"fault": "pages"}
    pages: list[str | None] = []
    for page in document:
        text = page.get_textpage().get_text_range()
        most_characters -= len(text)
        if most_characters < 0:
            return {"fault": "text"}
        # A scan often carries a few real characters: a page number, or the scanner's stamp.
        width, height = page.get_size()
        pictures = page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]) if len(text.strip()) < 40 else ()
        areas = ((right - left) * (top - bottom) for left, bottom, right, top in (p.get_bounds() for p in pictures))
        scanned = sum(areas) > (0.7 * width * height if text.strip() else 0)
        pages.append(None if scanned else text)
        page.close()
    return {"pages": pages}


if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    json.dump(_read(sys.stdin.buffer.read(), *map(int, sys.argv[1:])), sys.stdout)
