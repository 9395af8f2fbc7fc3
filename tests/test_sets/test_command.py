"""`flowloom test`."""

import json
import re
from pathlib import Path

import pytest

from tests.support.commands import command
from tests.support.harness import flow
from tests.support.server import ROOT
from tests.test_sets.flows import DESK, router


def run(table, *options, document=DESK):
    Path("desk.json").write_text(json.dumps(document))
    Path("cases.csv").write_text(table, "utf-8")
    return command("test", "desk.json", "cases.csv", *options)


def test_json_has_every_row_in_order_and_a_failure_exits_with_1():
    done = run("input,branch,contains\nmy order,order,went\n包裹,order,\nrefund,,ORDER", "--json")
    printed = json.loads(done.stdout)
    assert (done.exit_code, printed["total"], printed["passed"]) == (1, 3, 1)
    assert [(row["input"], row["output"], row["passed"]) for row in printed["rows"]] == [
        ("my order", "Went to order", True),
        ("包裹", "Went to other", False),
        ("refund", "Went to refund", False),
    ]
    assert run("input,branch\nmy order,order", "--json").exit_code == 0


def test_the_summary_has_the_failures_and_the_matrix():
    lines = run("input,branch\nmy order,order\nparcel\x1b[2J,order\nhello,other").stdout.splitlines()
    assert lines[:-2] == [
        "Row 3 failed: parcel [2J",
        "  Expected order, but it went to other.",
        "",
        "Router 'desk': 2 of 3 right",
        "  expected \\ went to  order  other",
        "  order                   1      1",
        "  other                   .      1",
    ]
    assert lines[-1].startswith("2 of 3 passed (66.7%)")


def test_a_large_matrix_shows_the_branches_that_are_mixed_up():
    names = [f"branch_{n:02}" for n in range(20)]
    table = "input,branch\n" + "".join(f"{name},{name}\n" for name in names) + "branch_18,branch_19"
    printed = run(table, document=flow(router("desk", *names))).stdout
    assert re.search(r"12 branch_19( +\.){10} +1 +1\n", printed)
    assert "the 12 most mixed up of 20" in printed


@pytest.mark.parametrize(
    ("table", "document", "cause"),
    [
        ("Title\n\ninput,branch\na,order\nb,ordre", DESK, "Row 5: There is no branch 'ordre'. Did you mean 'order'?"),
        ("question,answer\na,b", DESK, "no column named 'input'"),
        ("input\na", flow({"id": "a", "type": "nothing"}), "no node type 'nothing'"),
    ],
)
def test_input_that_cannot_be_used_exits_with_2(table, document, cause):
    done = run(table, "--json", document=document)
    assert done.exit_code == 2
    assert cause in done.stderr and cause in json.loads(done.stdout)["error"]


def test_the_manuals_table_passes():
    manual = (ROOT / "docs" / "test-sets.md").read_text("utf-8")
    Path("cases.csv").write_text(re.search(r"```csv\n(.*?)```", manual, re.DOTALL)[1], "utf-8")
    assert "4 of 4 passed" in command("test", "gallery:instant-router", "cases.csv").stdout
