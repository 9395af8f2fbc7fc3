"""Files in the chat, and the Documents page."""

from pathlib import Path

from playwright.sync_api import expect

from tests.support.documents import pdf, picture
from tests.support.harness import flow, text
from tests.support.page import button, open_flow, send


def upload(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def attach(page, *files):
    with page.expect_response(lambda response: "upload_file" in response.url):
        page.get_by_test_id("stChatInput").locator("input[type=file]").set_input_files(files)
    expect(page.get_by_test_id("stChatInputSubmitButton")).to_be_enabled()


def test_files_go_into_the_chat_and_come_out_of_it(page, server):
    made = {"id": "made", "type": "file", "name": "pages.csv", "content": "{{ files.first.pages }}"}
    open_flow(page, server, flow(made, text("say", "Here is {{ made }} ![chart](https://example.com/chart.png)")))
    attach(page, upload("locked.pdf", pdf("Secret", password="open")))
    send(page, "Read this")
    expect(page.get_by_test_id("stAlert")).to_contain_text("'locked.pdf' is locked with a password")

    attach(page, upload("report.pdf", pdf("=One", "Two")), upload("photo.png", picture((600, 400))))
    send(page, "Read these")
    expect(page.locator(".fl-answer")).to_contain_text("Here is pages.csv")
    expect(page.get_by_role("link", name="chart")).to_have_attribute("href", "https://example.com/chart.png")
    page.reload()
    expect(page.get_by_test_id("stImage").locator("img")).to_have_js_property("naturalWidth", 600)
    with page.expect_download() as download:
        button(page, "pages.csv").click()
    assert download.value.suggested_filename == "pages.csv"
    assert Path(download.value.path()).read_bytes() == "\ufeff'=One\r\nTwo\r\n".encode()


def test_a_collection_is_made_filled_searched_and_used_by_a_flow(page, server):
    page.goto(f"{server.url}/documents")
    button(page, "New collection").click()
    page.get_by_label("Name").fill("Office")
    button(page, "Make it").click()
    expect(page.get_by_text("search_office")).to_be_visible()
    rules = pdf("Lunch is served at noon.", None, "Visitors park behind the north gate.")
    page.locator("input[type=file]").set_input_files([upload("rules.pdf", rules), upload("scan.pdf", pdf(None))])
    expect(page.get_by_test_id("stAlert")).to_contain_text("'scan.pdf' is a scan")
    expect(page.get_by_text("ready · 1 scanned page left out")).to_be_visible()
    page.get_by_label("Try a search").fill("Where can guests leave a car?")
    page.keyboard.press("Enter")
    expect(page.locator(".st-key-hit-0")).to_contain_text("rules.pdf, page 3")

    found = {"id": "found", "type": "search", "collection": "Office"}
    open_flow(page, server, flow(found, text("say", "See {{ found.first.source }}")))
    send(page, "When do we eat?")
    expect(page.locator(".fl-answer")).to_have_text("See rules.pdf, page 1")
