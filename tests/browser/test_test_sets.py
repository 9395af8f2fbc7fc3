"""The Tests view in Chromium."""

from contextlib import closing
from pathlib import Path

from playwright.sync_api import expect

from flowloom import gallery
from storage.database import Database
from storage.test_sets import CaseStore
from tests.support.harness import flow, llm
from tests.support.model_server import Reply, echo
from tests.support.page import button, open_flow, send
from tests.test_sets.flows import DESK

TABLE = """Help desk tests;;
;;
Input;Branch;Contains
Has my parcel left yet?;order;
Hello, how much are the headphones?;product;$
Who won the <b>football</b> last night?;other;=sorry
Can I change my delivery address?;refnd;
"""


def show(page, name):
    page.get_by_text(name, exact=True).first.click()


def upload(page, table):
    button(page.locator(".st-key-tests-bar"), "Upload").click()
    file = {"name": "cases.csv", "mimeType": "text/csv", "buffer": table.encode("utf-8-sig")}
    page.locator("[role=dialog] input[type=file]").set_input_files(file)
    return page.get_by_role("dialog")


def stored(server, flow_id):
    with closing(Database(f"sqlite:///{server.home / 'flowloom.db'}")) as database:
        return list(CaseStore(database).all(flow_id).values())


def test_uploading_a_table_and_mending_a_wrong_route_raises_the_score(page, server):
    flow_id = open_flow(page, server, gallery.example("instant-router"))
    view, tiles = page.locator(".st-key-view"), page.locator(".fl-tiles")
    show(page, "Tests")
    dialog = upload(page, TABLE)
    expect(dialog).to_contain_text("Row 7: There is no branch 'refnd'. Did you mean 'refund'?")
    button(dialog, "Add 4 tests").click()
    view.get_by_role("combobox").click()
    page.get_by_role("option", name="refund").click()
    expect(view).not_to_contain_text("no branch")

    button(view, "Run tests").click()
    expect(tiles).to_contain_text("2 of 4 passed", timeout=180_000)
    expect(view).to_contain_text("Who won the <b>football</b> last night?")
    with page.expect_download() as download:
        button(view, "Download results").click()
    assert ",other,'=sorry,no," in Path(download.value.path()).read_text("utf-8")
    button(view, "Open run").last.click()
    expect(page.locator(".fl-run-message")).to_have_text("Can I change my delivery address?")
    show(page, "Tests")
    show(view, "Confusion matrix")
    expect(view.get_by_title("Expected refund, went to order")).to_have_text("1")

    show(view, "Failed (2)")
    before = server.document(flow_id)
    button(view, "Make it an example of").click()
    button(view, "Undo").click()
    expect(button(view, "Make it an example of")).to_be_visible()
    assert server.document(flow_id) == before
    button(view, "Make it an example of").click()
    expect(view).to_contain_text("Now an example of refund")
    button(view, "Run tests").click()
    expect(tiles).to_contain_text("3 of 4 passed")
    expect(tiles).to_contain_text("1 fixed")
    show(view, "Changes")
    expect(view.locator(".fl-changes")).to_contain_text("Can I change my delivery address?")


def test_typing_tests_and_adding_one_from_the_chat(page, server):
    flow_id = open_flow(page, server, DESK)
    view, grid = page.locator(".st-key-view"), page.locator(".st-key-tests-sheet canvas").first

    def type_in(x, row, words):
        box = grid.bounding_box()
        page.mouse.dblclick(box["x"] + x, box["y"] + 32 * (row + 0.5), delay=100)
        page.locator("#portal textarea").fill(words)

    show(page, "Tests")
    expect(grid).to_be_visible()
    page.get_by_test_id("stDataFrame").click(position={"x": 200, "y": 48})
    page.locator("#portal textarea").fill("A refund, please")
    page.keyboard.press("Enter")
    expect(view).to_contain_text("1 test")

    send(page, "My order")
    button(page, "Add to tests").click()
    expect(view).to_contain_text("2 tests")
    type_in(620, 1, "banana")
    button(view, "Run tests").click()
    expect(view).to_contain_text('The answer does not contain "banana".')
    assert stored(server, flow_id) == [
        {"input": "A refund, please", "contains": "banana"},
        {"input": "My order", "branch": "order"},
    ]


def test_progress_outlasts_a_reload_and_stop_keeps_the_finished_rows(page, server, model):
    model.script = lambda request: Reply("done", delay=0 if int(request.last) < 3 else 120)
    open_flow(page, server, flow(llm("say", "{{ input }}")))
    view = page.locator(".st-key-view")
    show(page, "Tests")
    button(upload(page, "input\n" + "\n".join(map(str, range(30)))), "Add 30 tests").click()
    button(view, "Run tests").click()
    expect(view).to_contain_text("3 of 30 finished")
    page.reload()
    show(page, "Tests")
    expect(view).to_contain_text("3 of 30 finished")
    button(view, "Stop").click()
    expect(view).to_contain_text("Stopped after 3 of 30 rows.")
    expect(view).to_contain_text("3 model calls")
    model.script = echo
