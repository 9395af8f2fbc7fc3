"""The text of a PDF, page by page."""

import json
import re
import subprocess
import sys
from pathlib import Path
from unicodedata import normalize

from nodes_library import limits
from nodes_library.documents.opening import TOO_MUCH_TEXT, BadFile

PAGES = 10_000
SECONDS = 120
SCAN = "[This page is a picture, with no text to read.]"

_FAULTS = {
    "locked": "is locked with a password. Open it, and save or print it as a PDF without one.",
    "damaged": "is damaged, or is not a PDF. Download or export it again.",
    "pages": f"is past the limit of {PAGES:,} pages. Split it into smaller files.",
    "text": TOO_MUCH_TEXT,
    "slow": f"took more than {SECONDS} seconds to read. Split it into smaller files.",
    "scan": "is a scan: its pages are pictures, with no text to read. Put it through text recognition (OCR) first.",
}
_LOOKALIKES = re.compile("[\u2f00-\u2fd5\ufb00-\ufb06]")
"""Radicals and ligatures, which fonts put in place of the Chinese characters and letters that they look like."""


def pdf_pages(data: bytes, name: str) -> list[str]:
    program = Path(__file__).with_name("pdf_child.py")
    command = [sys.executable, "-P", str(program), str(PAGES), str(limits.OUTPUT_BYTES)]
    try:
        read = json.loads(subprocess.run(command, input=data, capture_output=True, timeout=SECONDS, check=True).stdout)
    except subprocess.TimeoutExpired:
        read = {"fault": "slow"}
    except subprocess.CalledProcessError:
        read = {"fault": "damaged"}
    if "fault" in read:
        raise BadFile(name, _FAULTS[read["fault"]])
    pages = [None if page is None else _tidy(page) for page in read["pages"]]
    if None in pages and not any(pages):
        raise BadFile(name, _FAULTS["scan"])
    return [SCAN if page is None else page for page in pages]


def _tidy(text: str) -> str:
    # PDFium leaves a mark where it joined a word that was hyphenated at the end of a line.
    joined = re.sub("[\0\x02\ufffe\ud800-\udfff]", "", text)
    return _LOOKALIKES.sub(lambda found: normalize("NFKC", found[0]), joined).strip()
