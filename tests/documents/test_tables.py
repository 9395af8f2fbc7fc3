"""Tables read the same however a spreadsheet saved them."""

import csv
import io
import zipfile
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from nodes_library.documents.opening import OLD_OFFICE, BadFile
from nodes_library.documents.tables import Row, read_sheets, read_table, write_csv

ROWS = [["input", "branch"], ["我的订单在哪里", "订单"], ['Hi, is "it" here; yet?', "order"], ["two\nlines", "7"]]


def saved(rows, delimiter=",", encoding="utf-8", end="\r\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=end).writerows(rows)
    return text.getvalue().encode(encoding)


def workbook(change):
    book, file = Workbook(), io.BytesIO()
    change(book)
    book.save(file)
    return file.getvalue()


def cells(data, name="table.csv"):
    return [row.cells for row in read_table(data, name)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_delimiters_and_encodings(delimiter, encoding):
    assert cells(saved(ROWS, delimiter, encoding)) == ROWS


@pytest.mark.parametrize(
    ("word", "encoding"), [("退货", "gbk"), ("don’t", "cp1252"), ("Größe", "cp1252"), ("é", "utf-8")]
)
def test_one_foreign_word_in_a_long_english_table(word, encoding):
    rows = [["input", "branch"], *[["hello there", "order"]] * 15_000, [word, "x"]]
    assert cells(saved(rows, encoding=encoding))[-1] == [word, "x"]


def test_rows_keep_their_line_numbers():
    data = b'My tests;;\r\n;;\r\ninput;branch;\r\n"a\r\nb";x;\r\n\r\nc, d;y;\r\n'
    expected = [Row(1, ["My tests"]), Row(3, ["input", "branch"]), Row(4, ["a\nb", "x"]), Row(7, ["c, d", "y"])]
    assert read_table(data, "t.csv") == expected
    assert read_table(b"", "t.csv") == []
    assert read_table(b"sep=;\na,b;c", "t.csv") == [Row(2, ["a,b", "c"])]


def test_a_workbook_gives_what_its_cells_show():
    def fill(book):
        book.active.title = "Empty"
        hidden, sheet = book.create_sheet("Hidden"), book.create_sheet("Cases")
        hidden.append(["secret"])
        hidden.sheet_state = "hidden"
        sheet.append([])
        sheet.append([1001.0, 0.1 + 0.2, True, datetime(2026, 3, 4), None, "订单", 0.15, 42])
        sheet["G2"].number_format, sheet["H2"].number_format = "0%", "00000"

    row = Row(2, ["1001", "0.3", "TRUE", "2026-03-04", "", "订单", "15%", "00042"])
    assert read_sheets(workbook(fill), "misnamed.csv") == {"Cases": [row]}


def bomb():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", b" " * 101_000_000)
    return file.getvalue()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"a" * 50_000_001, "limit of 50 MB"),
        (bomb, "unpacks to more than"),
        (lambda: workbook(lambda book: [book.active.cell(n, 16_384, 1) for n in range(1, 500)]), "2,000,000 cells"),
        (lambda: workbook(lambda book: None)[:900], "is damaged"),
        (lambda: OLD_OFFICE + bytes(600), "old format"),
        (lambda: OLD_OFFICE + "EncryptedPackage".encode("utf-16-le"), "locked with a password"),
        (lambda: b'input,branch\nfine,x\n"never closed,y\nlost,z\n', "line 3"),
        (lambda: bytes(range(256)) * 9, "cannot be read as text"),
    ],
)
def test_a_table_that_cannot_be_read_names_the_cause(make, cause):
    with pytest.raises(BadFile, match=f"'cases' .*{cause}"):
        read_table(make(), "cases")


def test_written_formulas_stay_text():
    written = write_csv([["=1+1", " @SUM(A1)", "-5", -2.5, "+49 30 1", None, "好"]])
    assert written.decode() == "\ufeff'=1+1,' @SUM(A1),-5,-2.5,'+49 30 1,,好\r\n"


CELL = st.text("ab 1,;\"'\n订é", min_size=1, max_size=12).map(lambda text: f"x{text}x")


@given(st.lists(st.lists(CELL, min_size=3, max_size=3), max_size=8))
def test_what_is_written_reads_back(rows):
    rows = [["one", "two", "three"], *rows]
    assert cells(write_csv(rows)) == rows
