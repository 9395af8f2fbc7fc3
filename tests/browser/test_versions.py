"""Versions, the YAML view, and two tabs on one flow."""

import re

from playwright.sync_api import expect

from storage.versions import VersionStore
from tests.support.canvas import Canvas
from tests.support.harness import flow, text


def opened(context, server, flow_id, view=None):
    page = context.new_page()
    page.goto(f"{server.url}/?flow={flow_id}")
    expect(page.get_by_label("Flow name")).to_be_visible()
    if view:
        show(page, view)
    return page


def show(page, view):
    page.locator(".st-key-toolbar").get_by_text(view, exact=True).click()


def box(page):
    """A box that is being replaced stays below the new one until the script has finished."""
    return page.get_by_label("The flow as YAML").first


def retype(page, old, new):
    expect(box(page)).to_have_value(re.compile(re.escape(old)))
    box(page).fill(box(page).input_value().replace(old, new))


def texts(server, flow_id):
    return [step["text"] for step in server.document(flow_id)["steps"]]


def test_a_version_is_named_compared_restored_and_the_restore_undone(context, server):
    first = flow(text("greet", "Hello <b>there</b>"), text("gone", "Bye"), text("last", "{{ greet }}!"), name="Kept")
    flow_id = server.add(first)
    later = flow(text("welcome", "Hello <b>friend</b>"), text("last", "{{ welcome }}!"), name="Kept")
    later["steps"].append({"id": "check", "type": "approval"})
    server.flows().save(flow_id, later, 1)
    page = opened(context, server, flow_id, "Versions")
    changes = page.get_by_role("region", name="Changes")
    expect(changes.locator("h6")).to_have_text(["welcome changed", "check added", "gone removed"])
    expect(changes).to_contain_text("Renamed from 'greet'")
    expect(changes.locator("dd").first).to_have_text("Hello <b>therefriend</b>")
    for step, mark in (("welcome", "changed"), ("check", "added"), ("gone", "removed")):
        expect(Canvas(page).step(step)).to_have_attribute("data-mark", mark)
    Canvas(page).step("gone").click()
    expect(changes.locator("h6")).to_have_text(["gone removed"])

    page.get_by_label("Version name").fill("With *approval*")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="With *approval*")).to_be_visible()
    page.get_by_role("button", name="Version 1").click()
    page.get_by_role("button", name="Restore").click()
    undo = page.locator(".st-key-version-bar").get_by_role("button", name="Undo")
    expect(undo).to_be_visible()
    assert server.document(flow_id) == first
    undo.click()
    expect(undo).to_be_hidden()
    assert server.document(flow_id) == later


def test_yaml_that_cannot_be_read_is_kept_and_a_stale_text_overwrites_nothing(context, server):
    flow_id = server.add(flow(text("a", "one"), text("b", "two"), name="As text"))
    page = opened(context, server, flow_id, "YAML")
    retype(page, "text: one", "text: broken: here")
    show(page, "Versions")
    expect(page.get_by_role("button", name="Restore")).to_be_visible()
    page.reload()
    show(page, "YAML")
    expect(page.get_by_text("Line 6 is not valid YAML")).to_be_visible()
    expect(page.locator(".fl-gutter b")).to_have_text("6")
    assert texts(server, flow_id) == ["one", "two"]

    other = opened(context, server, flow_id, "YAML")
    other.get_by_role("button", name="Discard my text").click()
    retype(other, "text: one", "text: '{{ theirs }}'")
    other.keyboard.press("Control+Enter")
    expect(other.get_by_text("Line 6, step 'a': It reads 'theirs'")).to_be_visible()

    retype(page, "text: broken: here", "text: mine")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("region", name="Changes")).to_contain_text("{{ theirs }}")
    assert texts(server, flow_id) == ["{{ theirs }}", "two"]
    page.get_by_role("button", name="Use my text").click()
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
    assert texts(server, flow_id) == ["mine", "two"]

    retype(other, "text: two", "text: merged")
    other.keyboard.press("Control+Enter")
    expect(box(other)).to_have_value(re.compile("mine.*merged", re.DOTALL))
    assert texts(server, flow_id) == ["mine", "merged"]


def test_two_tabs_in_conflict_lose_neither_edit(context, server):
    flow_id = server.add(flow(text("greet", "Hello"), name="Shared"))
    first, second = opened(context, server, flow_id), opened(context, server, flow_id)
    for page in (first, second):
        Canvas(page).select("greet")
        expect(page.get_by_role("textbox", name="Text", exact=True)).to_have_value("Hello")

    def write(page, words):
        page.get_by_role("textbox", name="Text", exact=True).fill(words)
        page.keyboard.press("Control+Enter")

    def clash(theirs, mine, choice):
        write(first, theirs)
        expect(Canvas(first).step("greet")).to_contain_text(theirs)
        write(second, mine)
        expect(second.locator(".st-key-conflict .fl-side")).to_have_text([mine, theirs])
        assert texts(server, flow_id) == [theirs]
        second.get_by_role("button", name=choice).click()
        expect(second.locator(".st-key-conflict")).to_be_hidden()

    clash("Bonjour", "Hola", "Keep theirs")
    clash("Salut", "Buenas", "Keep mine")
    assert texts(server, flow_id) == ["Buenas"]
    store = VersionStore(server.flows().store.database)
    kept = {store.document(flow_id, each.number)["steps"][0]["text"] for each in store.list(flow_id)}
    assert {"Hola", "Salut"} <= kept

    first.reload()
    Canvas(first).select("greet")
    clash("Coucou", "Qué tal", "Keep both")
    expect(second).to_have_title("Shared (my edit) · Flowloom")
    assert texts(server, server.flows().resolve("Shared (my edit)").id) == ["Qué tal"]
    assert texts(server, flow_id) == ["Coucou"]
