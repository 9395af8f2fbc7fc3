"""Adding, trying, changing and removing tools on the page."""

import shlex

import pytest
from playwright.sync_api import expect

from tests.support.harness import flow, text
from tests.support.server import ROOT, Server
from tests.support.services import WebServices
from tests.support.tools import MCP_COMMAND


@pytest.fixture(scope="module")
def web():
    with WebServices() as started:
        started.routes["*"] = lambda request: {
            "called": f"{request.method} {request.target}",
            "sent": request.body.decode(),
        }
        yield started


@pytest.fixture(scope="module")
def server(tmp_path_factory, web):
    with Server(tmp_path_factory.mktemp("server") / "home", **web.environment) as started:
        yield started
    assert "Traceback" not in started.log.read_text()


@pytest.fixture
def tools(page, server):
    page.goto(f"{server.url}/tools")
    return page


def press(place, name):
    place.get_by_role("button", name=name).locator("visible=true").click()


def fill(dialog, fields):
    for label, value in fields.items():
        dialog.get_by_role("textbox", name=label, exact=True).fill(value)


def choose(page, label, option):
    page.get_by_role("dialog").get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option, exact=True).click()


def add(page, kind):
    press(page.locator(f".st-key-add-{kind}"), "Add")
    return page.get_by_role("dialog")


def save(dialog):
    press(dialog, "Save")
    expect(dialog).to_be_hidden()


def trial(page, key, arguments, expected):
    press(page.locator(f".st-key-try-{key}"), "Try")
    dialog = page.get_by_role("dialog")
    fill(dialog, arguments)
    press(dialog, "Run")
    expect(dialog.locator(".st-key-tool-result").or_(dialog.get_by_role("alert"))).to_contain_text(expected)
    dialog.get_by_role("button", name="Close").click()
    expect(dialog).to_be_hidden()


def test_a_code_tool_is_added_corrected_tried_changed_and_removed(tools):
    dialog = add(tools, "code")
    press(dialog, "Add a parameter")
    fill(dialog, {"Parameter": "words", "Name": "shout", "What it does": "Shouts.", "Python": "word.upper()"})
    press(dialog, "Save")
    expect(dialog).to_contain_text("Did you mean 'words'?")
    fill(dialog, {"Python": "words.upper()"})
    save(dialog)
    trial(tools, "shout", {"words": "{{ a }} *b*"}, "{{ A }} *B*")
    card = tools.locator(".st-key-added-shout")
    press(card, "Change")
    fill(dialog, {"Python": "words + '!'"})
    save(dialog)
    trial(tools, "shout", {"words": "hi"}, "hi!")
    press(card, "Remove")
    press(tools, "Remove it")
    expect(card).to_be_hidden()


def test_an_http_tool(tools, web):
    dialog = add(tools, "http")
    press(dialog, "Add a parameter")
    fill(dialog, {"Parameter": "note", "Name": "send note", "What it does": "Sends.", "Address": f"{web.url}/notes"})
    choose(tools, "Method", "POST")
    fill(dialog, {"Body": '{"note": "{{ note }}"}'})
    save(dialog)
    trial(tools, "send_note", {"note": 'a "b"'}, "POST /notes")
    assert web.sent_to("/notes")[0].json == {"note": 'a "b"'}


def test_a_flow_tool_takes_the_flows_inputs(tools, server):
    server.add(flow(text("hi", "{{ inputs.word }}, {{ input }}"), name="Greeter", inputs=[{"name": "word"}]))
    dialog = add(tools, "flow")
    fill(dialog, {"Name": "greet", "What it does": "Greets."})
    choose(tools, "Flow", "Greeter")
    save(dialog)
    trial(tools, "greet", {"message": "world", "word": "Hello"}, "Hello, world")


def test_an_uploaded_openapi_document(tools, web):
    dialog = add(tools, "openapi")
    dialog.get_by_text("Upload", exact=True).click()
    dialog.locator("input[type=file]").set_input_files(ROOT / "tests" / "tools" / "yarn_api.yaml")
    expect(dialog.get_by_role("button", name="Remove yarn_api.yaml")).to_be_visible()
    fill(dialog, {"Name": "yarn", "The API's address": web.url})
    save(dialog)
    expect(tools.locator(".st-key-added-yarn")).to_contain_text("Left out: POST /photos")
    trial(tools, "yarn-yarn_delete_yarns_id", {"id": "7"}, "DELETE /yarns/7")


def test_an_mcp_server_is_started_refreshed_and_tried(tools):
    dialog = add(tools, "mcp")
    dialog.get_by_text("Started by a command").click()
    fill(dialog, {"Command": shlex.join(MCP_COMMAND), "Name": "loom"})
    save(dialog)
    press(tools.locator(".st-key-added-loom"), "Refresh")
    expect(tools.get_by_text("loom has 4 tools.")).to_be_visible()
    trial(tools, "loom-loom_count_threads", {"width": "12"}, "120")


def test_builtin_tools_and_resetting_the_shop(tools):
    tools.get_by_role("tab", name="Built in").click()
    trial(tools, "get_weather", {"city": "Paris"}, "partly cloudy")
    trial(tools, "divide", {"a": "1", "b": "0"}, "cannot be divided by zero")
    trial(tools, "create_order", {"product": "coffee maker"}, "1004")
    tools.get_by_role("tab", name="Sample shop").click()
    expect(tools.get_by_text("Sample data")).to_be_visible()
    expect(tools.get_by_role("row", name="1004")).to_be_visible()
    press(tools, "Reset")
    expect(tools.get_by_role("row", name="1004")).to_be_hidden()
    expect(tools.get_by_role("row", name="Coffee maker").get_by_role("cell").last).to_have_text("5")
