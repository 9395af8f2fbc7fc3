"""My flows, and the downloads in the editor's menu."""

from zipfile import ZipFile

from playwright.sync_api import expect

from builder.flow_file import read_flow, write_yaml
from tests.support.harness import flow, text
from tests.support.page import button, open_flow

NAME = "客服 *台* :smile:"


def row(page, flow_id):
    return page.locator(f".st-key-flow-{flow_id}")


def download(page, scope, words):
    with page.expect_download() as started:
        button(scope, words).click()
    return started.value


def upload(page, server, name, content):
    page.goto(f"{server.url}/flows")
    button(page, "Upload a flow").click()
    dialog = page.get_by_role("dialog")
    dialog.locator("input[type=file]").set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})
    return dialog


def test_search_rename_duplicate_delete_restore_and_open(page, server):
    first, second = server.add(flow(text("a", "x"), name=NAME)), server.add(flow(name="Ελλάδα", description="Trips"))
    page.goto(f"{server.url}/flows")
    expect(row(page, first)).to_contain_text("客服 *台*")
    search = page.get_by_placeholder("Search")
    for words, shown, hidden in (("客服", first, second), ("ελλάδα TRIPS", second, first)):
        search.fill(words)
        expect(row(page, hidden)).to_have_count(0)
        expect(row(page, shown)).to_be_visible()
    search.fill("nothing")
    expect(page.get_by_text('No flow has "nothing"')).to_be_visible()
    search.fill("")

    button(row(page, first), "Rename").click()
    page.get_by_role("dialog").get_by_label("Name").fill("مكتب")
    button(page.get_by_role("dialog"), "Save").click()
    expect(row(page, first)).to_contain_text("مكتب")
    button(row(page, first), "Duplicate").click()
    expect(page.get_by_role("link", name="مكتب (copy)")).to_be_visible()

    button(row(page, first), "Delete").click()
    page.get_by_text("Bin (1)").click()
    expect(row(page, first)).to_have_count(0)
    button(page, "Restore").click()
    expect(page.get_by_text("Bin (1)")).to_have_count(0)
    button(row(page, second), "Delete").click()
    expect(row(page, second)).to_have_count(0)
    if not page.locator(".st-key-bin details[open]").count():
        page.get_by_text("Bin (1)").click()
    button(page, "Delete for good").click()
    button(page, "Yes, delete it").click()
    expect(page.get_by_text("Bin (1)")).to_have_count(0)
    assert {each.name for each in server.flows().search()} == {"مكتب", "مكتب (copy)"}
    assert server.flows().search(in_bin=True) == []

    row(page, first).get_by_role("link").click()
    expect(page.get_by_label("Flow name")).to_have_value("مكتب")


def test_download_and_upload(page, server):
    inner = server.add(
        flow({"id": "a", "type": "http", "url": "https://crm.example", "connection": "crm"}, name="内部")
    )
    outer = server.add(flow({"id": "步骤", "type": "flow", "flow": inner}, name="订单/助手"))
    page.goto(f"{server.url}/flows")
    file = download(page, row(page, outer), "Download")
    assert file.suggested_filename == "订单 助手.yaml"
    server.flows().delete(inner)
    before = len(server.flows().search())

    for content, words in (
        (b"\x89PNG\r\n\x00\xff", "UTF-8"),
        (b"flowloom: 1\nsteps:\n\t- x", "Line 3"),
        (b"{}", "not a"),
    ):
        dialog = upload(page, server, "bad.yaml", content)
        expect(dialog.get_by_role("alert")).to_contain_text(words)
        expect(button(dialog, "Add to my flows")).to_have_count(0)

    dialog = upload(page, server, file.suggested_filename, file.path().read_bytes())
    for words in ("crm.example", "The secret 'crm' is missing", "It adds the flow '内部'"):
        expect(dialog).to_contain_text(words)
    assert len(server.flows().search()) == before
    button(dialog, "Add to my flows").click()
    expect(page.get_by_label("Flow name")).to_have_value("订单/助手 2")
    added = server.flows().resolve("订单/助手 2").document
    assert added["steps"] == [{"id": "步骤", "type": "flow", "flow": server.flows().resolve("内部").id}]


def test_the_editors_downloads(page, server):
    document = flow(text("回答", "你好"), name="问候")
    open_flow(page, server, document)
    button(page, "More").click()
    assert read_flow(download(page, page, "Download flow file").path().read_bytes()) == document
    assert "回答" in download(page, page, "Download Mermaid diagram").path().read_text("utf-8")
    button(page, "Export as Python").click()
    expect(page.get_by_role("dialog").last).to_contain_text('回答 = step(Text(id="回答", text="你好"))')
    project = download(page, page, "Download the project")
    assert (project.suggested_filename, "graph.py" in ZipFile(project.path()).namelist()) == ("问候.zip", True)

    open_flow(page, server, write_yaml(flow(text("a", "{{ nobody }}"))))
    button(page, "More").click()
    button(page, "Export as Python").click()
    expect(page.get_by_text("Put these right first")).to_contain_text("nobody")
