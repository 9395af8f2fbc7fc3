"""Each kind of file gives its text, or a message that names the cause."""

import io

import pytest
from docx.oxml import OxmlElement
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from reportlab.lib.pdfencrypt import StandardEncryption

from nodes_library.documents.files import Shelf, safe_name
from nodes_library.documents.images import shrunk
from nodes_library.documents.opening import OLD_OFFICE, BadFile
from nodes_library.documents.pdf import SCAN
from nodes_library.documents.writers import written
from tests.support.documents import pdf, picture, word


def pages(data, name):
    shelf = Shelf()
    return shelf.opened(shelf.add(data, name))["pages"]


def test_a_pdf_keeps_its_page_numbers_across_blank_and_scanned_pages():
    assert pages(pdf("One.", "", None, "退款需要三天。"), "no ending") == ["One.", "", SCAN, "退款需要三天。"]


def test_a_pdf_that_only_forbids_changes_is_read():
    assert pages(pdf("Open.", password=StandardEncryption("", "owner", canModify=0)), "a.pdf") == ["Open."]


def test_word_keeps_headings_lists_tables_tracked_changes_and_footers_in_order():
    def write(document):
        document.add_heading("Terms", 2)
        paragraph = document.add_paragraph("Pay in ")
        for change, words in (("w:del", "ten"), ("w:ins", "five")):
            paragraph._p.append(tracked := OxmlElement(change))
            tracked.append(paragraph.add_run(f"{words} days")._r)
        table = document.add_table(1, 2)
        table.cell(0, 0).text, table.cell(0, 1).text = "台灯", "24.90"
        document.add_page_break()
        document.add_paragraph("Last", "List Bullet")
        document.sections[0].footer.paragraphs[0].text = "Draft 7"

    assert pages(word(write), "a.DOCX") == ["## Terms\n\nPay in five days\n\n| 台灯 | 24.90 |", "- Last\n\nDraft 7"]


def test_word_has_pages_only_where_the_file_tells_them():
    def write(document, laid_out):
        document.add_paragraph("word " * 2000)
        document.add_page_break()
        run = document.add_paragraph().add_run("End")
        if laid_out:
            run._r.insert(0, OxmlElement("w:lastRenderedPageBreak"))

    assert len(pages(word(lambda document: write(document, False)), "a.docx")) == 1
    assert pages(word(lambda document: write(document, True)), "a.docx")[1:] == ["End"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_text_and_tables_in_any_encoding(encoding):
    assert pages("# 退货说明\r\n三十天内".encode(encoding), "a.md") == ["# 退货说明\n三十天内"]
    assert pages("商品;价格\r\n台灯;24,9\r\n".encode(encoding), "a.csv") == ['商品,价格\n台灯,"24,9"']


def test_a_sheet_is_a_page():
    assert pages(written("a.xlsx", [{"item": "lamp", "count": 2}]), "a.xlsx") == ["# Sheet1\nitem,count\nlamp,2"]


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.pdf", lambda: pdf(None, None), "is a scan"),
        ("a.pdf", lambda: pdf("Secret", password="open"), "locked with a password"),
        ("a.pdf", lambda: pdf("Cut off")[:400], "is damaged"),
        ("a.pdf", lambda: b"<html>Please sign in</html>", "is not a PDF"),
        ("a.pdf", lambda: pdf(""), "has no text"),
        ("a.txt", lambda: b"", "has no text"),
        ("a.txt", lambda: b"word " * 2_000_001, "10 MB of text"),
        ("a.png", lambda: bytes(50_000_001), "limit of 50 MB"),
        ("a.png", lambda: picture()[:60], "is damaged"),
        ("a.doc", lambda: OLD_OFFICE + bytes(99), "save it as .docx"),
        ("a.docx", lambda: written("a.xlsx", [[1]]), "is not from Word"),
        ("a.pptx", lambda: word(lambda _: None), "not a kind of file"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(name, make, cause):
    with pytest.raises(BadFile, match=f"^'{name}' .*{cause}"):
        pages(make(), name)


def test_a_photo_is_sent_upright_small_and_without_the_cameras_notes():
    notes = Image.Exif()
    notes[0x0112], notes[0x010F] = 6, "Camera"
    kind, data = shrunk(picture((800, 400), "JPEG", exif=notes), "a.jpg", 200)
    assert (kind, Image.open(io.BytesIO(data)).size, b"Camera" in data) == ("image/jpeg", (100, 200), False)


@given(
    st.text(max_size=300) | st.sampled_from(["../../x", "C:\\a\\b.txt", "..", ".env", "NUL.txt", "好" * 200 + ".csv"])
)
def test_a_name_is_never_a_path(name):
    safe = safe_name(name)
    assert 0 < len(safe.encode()) <= 255
    assert not (set(safe) & set("/\\:\0\n") or safe.startswith((".", "NUL.")))
