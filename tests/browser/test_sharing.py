"""An owner publishes from the editor, and visitors with only the link chat."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest
from playwright.sync_api import expect

from tests.support.harness import flow, llm, text
from tests.support.model_server import Reply, echo
from tests.support.server import API_KEY
from tests.support.sharing import publish, serving

PASSWORD = "open sesame"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("sharing"), FLOWLOOM_PASSWORD=PASSWORD) as started:
        yield started


@pytest.fixture
def stranger(browser):
    """A phone that has never logged in."""
    phone = browser.new_context(viewport={"width": 375, "height": 667}, is_mobile=True, has_touch=True)
    yield phone.new_page()
    phone.close()


def say(page, message):
    page.get_by_label("Message").fill(message)
    page.get_by_role("button", name="Send").click()


def log_in(page, url):
    page.goto(url)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()


def test_an_owner_publishes_approves_and_revokes(server, page, stranger):
    steps = llm("draft", "Dear {{ input }}"), {"id": "check", "type": "approval", "message": "Send it?"}
    flow_id = server.add(flow(*steps, name="Letters", description="Writes a letter.", samples=["Ann"]))
    log_in(page, f"{server.url}/?flow={flow_id}")
    share, dialog = page.locator(".st-key-share button"), page.get_by_role("dialog", name="Share")
    expect(share).to_be_visible()
    page.reload()
    share.click()
    dialog.get_by_role("button", name="Publish").click()
    url = dialog.locator("code", has_text="/s/").first.inner_text()
    page.keyboard.press("Escape")

    stranger.goto(url)
    stranger.get_by_role("button", name="Ann").click()
    expect(stranger.get_by_text("waiting for the owner")).to_be_visible()
    assert "Dear" not in stranger.content()
    expect(share).to_contain_text("1 waiting")
    share.click()
    expect(dialog.get_by_text("Dear Ann")).to_be_visible()
    dialog.get_by_role("button", name="Approve").click()
    expect(dialog.get_by_text("Nothing is waiting")).to_be_visible()
    expect(stranger.locator(".answer")).to_have_text("Dear Ann")
    stranger.reload()
    expect(stranger.locator(".answer")).to_have_text("Dear Ann")
    assert stranger.evaluate("document.documentElement.scrollWidth") == 375
    assert stranger.context.cookies() == []

    other = page.context.new_page()
    other.goto(url)
    expect(other.get_by_text("Writes a letter.")).to_be_visible()
    expect(other.locator("article")).to_have_count(0)
    other.close()
    editor = stranger.context.new_page()
    for path in ("/", f"/?flow={flow_id}", "/flows", "/api/docs"):
        editor.goto(server.url + path)
        expect(editor.get_by_label("Password")).to_be_visible()
    assert editor.goto(f"{server.url}/s/{flow_id}").status == 404
    editor.close()

    dialog.get_by_text("API", exact=True).click()
    dialog.get_by_role("button", name="Make a key for this flow").click()
    key = dialog.locator("code", has_text="flk_").first.inner_text().split("Bearer ")[1].split('"')[0]
    assert (
        httpx2.get(f"{server.url}/v1/models", headers={"Authorization": f"Bearer {key}"}).json()["data"][0]["id"]
        == flow_id
    )
    dialog.get_by_text("Keys", exact=True).click()
    dialog.get_by_role("button", name="Revoke").click()
    page.get_by_role("button", name="Revoke this key").click()
    expect(dialog.get_by_text(key)).to_have_count(0)
    assert httpx2.get(f"{server.url}/v1/models", headers={"Authorization": f"Bearer {key}"}).status_code == 401

    dialog.get_by_text("Link", exact=True).click()
    dialog.get_by_role("button", name="Revoke").click()
    page.get_by_role("button", name="Revoke this link").click()
    expect(dialog.get_by_role("button", name="Publish")).to_be_visible()
    say(stranger, "Bo")
    expect(stranger.get_by_role("alert")).to_contain_text("This link does not work")
    expect(stranger.get_by_label("Message")).to_have_value("Bo")
    assert stranger.reload().status == 404


def test_a_demo_streams_lights_the_canvas_and_keeps_text_as_text(server, page):
    hostile = "**Bold** <img src=x onerror=alert(1)> ![a](http://pictures.example/a.png)"
    server.model.script = lambda request: Reply("and on " * 5000, pause=0.05) if request.last == "long" else hostile
    document = flow(text("first", "{{ input }}"), llm("last", "{{ first }}"), name="<b>Demo</b>")
    page.goto(publish(server, server.add(document), show_canvas=True, offer_file=True)["url"])
    expect(page.get_by_role("heading")).to_have_text("<b>Demo</b>")
    say(page, "long")
    expect(page.locator(".writing")).to_contain_text("and on and on")
    expect(page.locator("[data-step=last]")).to_have_attribute("data-status", "running")
    page.get_by_role("button", name="Stop", exact=True).click()
    expect(page.get_by_text("Stopped.")).to_be_visible()
    say(page, "short")
    expect(page.locator(".answer strong")).to_have_text("Bold")
    expect(page.locator("[data-step=last]")).to_have_attribute("data-status", "done")
    expect(page.locator("#turns img")).to_have_count(0)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert "id: last" in download.value.path().read_text()
    page.get_by_role("button", name="New chat").click()
    page.reload()
    expect(page.get_by_text("Send a message to begin.")).to_be_visible()


def test_the_chat_works_in_another_sites_frame_where_nothing_may_be_stored(server, stranger):
    server.model.script = echo
    note = {"id": "f", "type": "file", "name": "note.txt", "content": "{{ ok }} {{ inputs.size }}"}
    inputs = [{"name": "size", "type": "choice", "options": ["S", "M"]}]
    flow_id = server.add(flow(llm("a", "{{ input }}"), {"id": "ok", "type": "approval"}, note, inputs=inputs))
    url = publish(server, flow_id, visitors_approve=True)["url"]

    class Site(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(f'<!doctype html><iframe src="{url}" width=350 height=500></iframe>'.encode())

    stranger.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw new Error('blocked') }})")
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        stranger.goto(f"http://localhost:{site.server_port}/")
        site.shutdown()
    frame = stranger.frame_locator("iframe")
    frame.get_by_label("size").select_option("M")
    say(frame, "tea")
    expect(frame.get_by_label("What is up for approval")).to_have_value("tea")
    frame.get_by_label("What is up for approval").fill("green tea")
    frame.get_by_role("button", name="Approve").click()
    with stranger.expect_download() as download:
        frame.get_by_role("button", name="note.txt").click()
    assert download.value.path().read_text() == "green tea M"


def test_the_api_reference_works_with_no_other_host(server, page):
    log_in(page, f"{server.url}/api/docs")
    page.get_by_role("button", name="Authorize").first.click()
    page.locator(".modal-ux input").fill(API_KEY)
    page.locator(".modal-ux .authorize").click()
    page.locator(".modal-ux .btn-done").click()
    page.get_by_text("List Models").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table tbody .response-col_status")).to_have_text("200")
