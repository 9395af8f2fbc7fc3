"""Small files of each kind that people attach."""

import io
import textwrap

from docx import Document
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))


def picture(size=(60, 40), kind="PNG", **options):
    file = io.BytesIO()
    Image.new("RGB", size, "teal").save(file, kind, **options)
    return file.getvalue()


def pdf(*pages, password=None):
    """A page that is None is a scan, with a page number as its only text."""
    file = io.BytesIO()
    canvas = Canvas(file, encrypt=password, invariant=True)
    for number, page in enumerate(pages, 1):
        if page is None:
            canvas.drawImage(ImageReader(io.BytesIO(picture())), 0, 0, 595, 842)
        page = str(number) if page is None else page
        lines = canvas.beginText(40, 800)
        lines.setFont("Helvetica" if page.isascii() else "STSong-Light", 10)
        lines.textLines(textwrap.fill(page, 100 if page.isascii() else 20))
        canvas.drawText(lines)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def word(write):
    document, file = Document(), io.BytesIO()
    write(document)
    document.save(file)
    return file.getvalue()
