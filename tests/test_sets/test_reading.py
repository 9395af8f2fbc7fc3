"""A table reads the same however a spreadsheet saved it, and one that is unclear is refused."""

from io import BytesIO

import pytest
from openpyxl import Workbook

from builder.header import Header
from flowloom.test_sets.table import MOST_ROWS, read_cases, write_cases
from nodes_library.documents.opening import BadFile

WANTED = [
    {"input": "Hello, where is it?", "branch": "order"},
    {"input": "我的包裹到哪里了？我想退款", "branch": "refund", "contains": "退款"},
]
CLEAN = 'input,branch,contains\n"Hello, where is it?",order,\n我的包裹到哪里了？我想退款,refund,退款\n'
SEMICOLONS = "input;branch;contains\r\nHello, where is it?;order;\r\n我的包裹到哪里了？我想退款;refund;退款\r\n"


def read(data, **settings):
    table = read_cases(data.encode() if isinstance(data, str) else data, "cases.csv", Header(**settings))
    return [cells for _, cells in table.rows]


def workbook(*sheets):
    book, file = Workbook(), BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


SAVED = {
    "clean": CLEAN,
    "semicolons and a BOM": SEMICOLONS.encode("utf-8-sig"),
    "Chinese Excel": CLEAN.encode("gbk"),
    "Unicode text": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "a title and empty rows": "Tests for the desk;;\r\n;;\r\n" + SEMICOLONS.replace("order;", "order;\r\n;;\r\n"),
    "a title that is a column's name": "Input\n\n" + CLEAN,
    "copied from a chat": f"```csv\n{CLEAN}```\n",
    "the header twice": CLEAN + "input,branch,contains\n",
    "other names and order": "No.,Contains, Expected Branch ,INPUT\n"
    '1,,order,"Hello, where is it?"\n2,退款,refund,我的包裹到哪里了？我想退款',
    "xlsx behind a cover sheet": workbook(
        [["Read me"]],
        [["Desk"], [], [None, "Input", "Branch", "Contains"], *([None, *cells.values()] for cells in WANTED)],
    ),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_reads_the_same(way):
    assert read(SAVED[way]) == WANTED


def test_one_column_keeps_its_commas_and_semicolons():
    lines = ["Hello, where is it?", "one,two;  three,", "Yes, please"]
    typed = "My tests\nInput\n" + "\n".join(lines) + '\n\n"Quoted, too"\n'
    assert read(typed) == [{"input": line} for line in [*lines, "Quoted, too"]]


def test_columns_are_named_after_inputs_and_judge_is_criterion():
    inputs = [{"name": "tone"}, {"name": "branch"}, {"name": "message"}]
    assert read("input,Tone,inputs.branch,message,Judge\na,b,c,d,e", inputs=inputs) == [
        {"input": "a", "inputs.tone": "b", "inputs.branch": "c", "inputs.message": "d", "criterion": "e"}
    ]


def test_other_columns_are_named_as_left_out():
    table = read_cases(b"Title\n\ninput,branch,author\nhi,order,me", "cases.csv", Header())
    assert (table.rows, table.left_out) == ([(4, {"input": "hi", "branch": "order"})], ["author"])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "no column named 'input'. It is empty"),
        ("where is it,order", "no column named 'input'. It starts with \"where is it, order\""),
        ("input,branch\n", "no messages"),
        ("input,contains,brnach\na,b,c", "'brnach' that Flowloom does not know. Did you mean 'branch'?"),
        ("input,answer\na,b", "'answer' that Flowloom does not know"),
        ("input,branch,expected output\na,b,c", "'expected output' that Flowloom does not know"),
        ("input,judge,criterion\na,b,c", "2 columns for 'criterion'"),
        ("input,branch\nfine,order\nHello, you,order", "more cells in row 3"),
        ("input\n" + "a\n" * (MOST_ROWS + 1), "limit of 10,000 tests"),
    ],
    ids=lambda value: value[:24],
)
def test_an_unclear_table_is_refused_with_the_cause(data, cause):
    with pytest.raises(BadFile) as refusal:
        read(data)
    assert cause in str(refusal.value)


def test_a_downloaded_table_has_no_formulas_and_reads_back_the_same():
    rows = [{"input": "=SUM(A1)", "contains": "@you"}, {"input": '- a "list",\nof two', "equals": "-5"}]
    assert b"'=SUM(A1),'@you" in write_cases(rows)
    assert read(write_cases(rows)) == rows
