"""The forms that come from the node classes."""

from playwright.sync_api import expect

from nodes_library.plugins import node_types
from tests.support.canvas import open_canvas
from tests.support.harness import flow, text
from tests.support.page import button, send


def test_every_palette_entry_has_a_form_that_changes_nothing_by_being_looked_at(page, server):
    entries = [(name, entry) for name, node in node_types().items() for entry in node.palette]
    steps = [{"id": f"the_{entry.key}", "type": name, **entry.settings} for name, entry in entries]
    odd = {"id": "odd", "type": "llm", "temperature": "hot", "fields": ["bare"], "memory": 3, "extra": 1}
    document = flow(*steps, odd, {"id": "unknown", "type": "teleport", "to": "the moon"})
    canvas, side = open_canvas(page, server, document), page.locator(".st-key-side")
    for step in document["steps"][:-1]:
        canvas.click(canvas.tool("Find a step"))
        canvas.choose(step["id"])
        expect(side.get_by_label("Name", exact=True).first).to_have_value(step["id"])
        side.get_by_text("Advanced").click()
        expect(side.get_by_label("Retries", exact=True)).to_be_visible()
    assert canvas.saved()["steps"] == document["steps"]


def test_typing_saves_renaming_rewrites_and_undo_shows(page, server):
    canvas = open_canvas(page, server, flow(text("first", "one"), text("second", "{{ first }}!")))
    side = page.locator(".st-key-side")
    name, body = side.get_by_label("Name", exact=True), side.get_by_label("Text", exact=True)
    canvas.select("first")
    name.fill("2nd")
    name.press("Enter")
    expect(side.get_by_role("alert")).to_contain_text("digit")
    name.fill("opening")
    body.click()
    expect(canvas.step("opening")).to_be_visible()
    body.fill("{{ inptu }}")
    canvas.select("second")
    expect(body).to_have_value("{{ opening }}!")
    canvas.select("opening")
    expect(side.get_by_role("alert")).to_contain_text("Did you mean 'input'")
    send(page, "kept for later")
    expect(side.get_by_role("alert")).to_contain_text("The message was not sent")
    expect(page.get_by_test_id("stChatInputTextArea")).to_have_value("kept for later")
    canvas.click(canvas.tool("Undo"))
    send(page, "hi")
    expect(page.locator(".fl-answer")).to_have_text("one!")
    canvas.select("second")
    expect(side.locator(".fl-preview")).to_contain_text("one!")


def test_a_routers_form_follows_how_it_decides(page, server):
    branches = [{"name": "a", "steps": [text("in_a", "A")]}, {"name": "b", "otherwise": True, "steps": []}]
    canvas = open_canvas(page, server, flow({"id": "r", "type": "parallel", "router": {}, "branches": branches}))
    side = page.locator(".st-key-side")
    canvas.click(canvas.branch("r", "a"))
    expect(side.get_by_label("What it is for", exact=True)).to_have_count(1)
    side.get_by_text("Rules", exact=True).click()
    expect(side.get_by_label("What it is for", exact=True)).to_have_count(0)
    side.get_by_label("With", exact=True).fill("apple")
    send(page, "An Apple")
    expect(page.locator(".fl-answer")).to_have_text("A")
    assert canvas.saved()["steps"][0]["branches"][0]["when"][0]["to"] == "apple"


def test_going_straight_on_from_a_field_loses_neither_text_nor_click(page, server):
    router = {"id": "r", "type": "parallel", "router": {}, "branches": [{"name": "a"}, {"name": "b"}]}
    canvas = open_canvas(page, server, flow(router, {"id": "loop", "type": "repeat"}))
    side = page.locator(".st-key-side")
    canvas.click(canvas.branch("r", "a"))
    purpose = side.get_by_label("What it is for", exact=True)
    side.get_by_label("Branch name", exact=True).fill("parcels")
    purpose.click()
    page.keyboard.type("Where a")
    expect(button(side, "parcels")).to_be_visible()
    page.keyboard.type(" parcel is")
    canvas.select("loop")
    side.get_by_label("Most rounds", exact=True).fill("lots")
    assert canvas.saved()["steps"][0]["branches"][0]["description"] == "Where a parcel is"

    button(side, "Add").hover()
    page.mouse.down()
    expect(side.get_by_role("alert")).to_contain_text("whole number")
    page.mouse.up()
    expect(side.get_by_label("With", exact=True)).to_be_visible()


def test_a_typed_key_moves_to_a_secret_and_a_get_has_no_body(page, server):
    call = {"id": "call", "type": "http", "url": "https://shop.test/a"}
    canvas = open_canvas(page, server, flow(call | {"headers": {"Authorization": "Bearer 7f3a91c0ffee4b2d"}}))
    side = page.locator(".st-key-side")
    canvas.select("call")
    button(side, "Move it to a secret").click()
    expect(side.get_by_role("alert")).to_have_count(0)
    assert canvas.saved()["steps"] == [call | {"connection": "shop.test"}]
    expect(side.get_by_label("JSON body", exact=True)).to_have_count(0)
    side.get_by_role("combobox", name="Method").click()
    page.get_by_role("option", name="POST").click()
    expect(side.get_by_label("JSON body", exact=True)).to_be_visible()
