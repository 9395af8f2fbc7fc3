"""The debugger in the page: looking into runs, and going back in time."""

import re

from playwright.sync_api import expect

from tests.support.canvas import Canvas
from tests.support.harness import flow, llm, text
from tests.support.model_server import Failure, echo
from tests.support.page import redrawn
from tests.support.server import Server
from tests.support.services import LocalServer

FIVE = [llm(f"s{n}", f"{n}-{{{{ previous }}}}") for n in range(1, 6)]


def press(holder, name):
    holder.get_by_role("button", name=name).first.click()


def show(holder, name):
    holder.get_by_text(name, exact=True).first.click()


def send(page, message):
    page.get_by_placeholder("Message this flow").fill(message)
    page.keyboard.press("Enter")


def test_stepping_through_a_run_and_rerunning_it_with_a_new_prompt(page, server, model):
    flow_id = server.add(flow(*FIVE))
    for message in ("<b>first</b> *of all*", *(f"message {n}" for n in range(13))):
        server.run(flow_id, message)
    page.goto(f"{server.url}/?flow={flow_id}")
    view, beside, dialog = page.locator(".st-key-view"), page.locator(".st-key-run-right"), page.get_by_role("dialog")
    show(page, "Runs")
    press(view, "Older")
    press(view, "<b>first</b> *of all*")
    expect(view).to_contain_text("Step 5 of 5")
    canvas = Canvas(page)
    canvas.step("s2").click()
    expect(view).to_contain_text("Step 2 of 5")
    expect(canvas.step("s3")).not_to_have_attribute("data-status", "done")
    show(beside, "State")
    press(view, "Next")
    expect(beside.locator(".fl-fresh")).to_contain_text("3-2-1-<b>first</b> *of all*")
    expect(canvas.step("s3")).to_have_attribute("data-status", "done")
    expect(beside).not_to_contain_text("4-3-")

    show(view, "Timeline")
    press(view, "s4")
    show(beside, "Step")
    expect(view).to_contain_text("Step 4 of 5")
    show(beside, "Exact request")
    expect(beside.locator("code")).to_contain_text('"content": "4-3-2-1-<b>first</b> *of all*"')
    model.requests.clear()
    press(beside, "Rerun from here")
    dialog.get_by_label("Prompt").fill("new {{ s1 }}")
    press(dialog, "Rerun")
    expect(view).to_contain_text(re.compile(r"rerun from s4 · 3 steps reused · .* · 2 model calls"))
    assert [request.last[:5] for request in model.requests] == ["new 1", "5-new"]
    assert server.document(flow_id)["steps"][3]["prompt"] == "new {{ s1 }}"

    show(view, "Compare")
    expect(view.locator("thead")).to_contain_text("2 with a difference")
    expect(view.get_by_role("row", name="Changed: prompt").locator("ins")).to_have_text("new")
    press(view, "Original")
    expect(view).to_contain_text("Earlier version")
    show(view, "Flow")
    expect(Canvas(page).step("s4")).to_contain_text("4-{{ previous }}")


def test_mending_a_failed_item_trying_a_step_and_pinning_it(page, server, model):
    each = {"id": "each", "type": "for_each", "items": ["a", "b", "c"], "steps": [llm("ask", "say {{ item }}")]}
    flow_id = server.add(flow(each, {"id": "ok", "type": "approval"}, text("last", "{{ each | join: '+' }}")))
    model.script = lambda request: Failure(400, "Not b.") if request.last == "say b" else request.last
    page.goto(f"{server.url}/?flow={flow_id}")
    side, dialog, canvas = page.locator(".st-key-side"), page.get_by_role("dialog"), Canvas(page)
    send(page, "go")
    expect(side).to_contain_text("Not b.")
    model.script = echo
    canvas.select("ask")
    show(side, "Last run")
    expect(side).to_contain_text("Not b.")
    press(side, "Change output")
    expect(dialog).to_contain_text("'ask' in item 2")
    dialog.get_by_label("Output", exact=True).fill("by hand")
    model.requests.clear()
    press(dialog, "Rerun with this output")
    press(side, "Approve")
    expect(canvas.step("last")).to_have_attribute("data-status", "done")
    canvas.select("last")
    expect(side).to_contain_text("say a+by hand+say c")
    assert not model.requests

    canvas.select("ask")
    expect(side).to_contain_text("Reused")
    for item, words in (("Item 2", "Your output"), ("Item 3", "Reused")):
        redrawn(page)
        side.get_by_role("combobox", name="Item or round").click()
        page.get_by_role("option", name=item).click()
        expect(side.locator(".st-key-side-body")).to_contain_text(words)
    redrawn(page)
    press(side, "Try it alone")
    dialog.get_by_label("Prompt").fill("shout {{ item }}")
    press(dialog, "Try it")
    expect(dialog.locator(".st-key-tried")).to_contain_text("shout c")
    assert [request.last for request in model.requests] == ["shout c"]
    press(dialog, "Close")

    press(side, "Pin output")
    dialog.get_by_label("Output", exact=True).fill("pinned")
    press(dialog, "Pin")
    expect(side).to_contain_text("Pinned: ask")
    send(page, "again")
    press(side, "Approve")
    expect(side).to_contain_text("pinned+pinned+pinned")
    assert len(model.requests) == 1
    assert server.run(flow_id, "outside")["state"]["each"] == ["shout a", "shout b", "shout c"]
    assert "pinned" not in str(server.document(flow_id))
    press(page.locator(".st-key-pins"), "Unpin")
    expect(side).not_to_contain_text("Pinned: ask")
    show(side, "Last run")
    press(side, "Open")
    expect(page.locator(".st-key-run-title")).to_contain_text("again")


def test_an_http_step_shows_its_request_and_no_key(page, tmp_path):
    key = "7f3a91c0ffee4b2d"
    with LocalServer() as web, Server(tmp_path / "own", FLOWLOOM_PRIVATE_HOSTS=web.host) as server:
        web.routes["*"] = {"seen": key}
        flow_id = server.add(flow({"id": "call", "type": "http", "url": f"{web.url}/?token={key}"}))
        server.run(flow_id, "fetch it")
        page.goto(f"{server.url}/?flow={flow_id}")
        view = page.locator(".st-key-view")
        show(page, "Runs")
        press(view, "fetch it")
        expect(view).to_contain_text(f"GET {web.url}/?token=[secret]")
        expect(Canvas(page).step("call")).to_be_visible()
        expect(view).not_to_contain_text(key)


def test_a_click_before_the_redraw_does_not_take_back_the_one_before(page, server):
    flow_id, held = server.add(flow(*FIVE)), []
    server.run(flow_id, "x")

    def slow_line(socket):
        socket.connect_to_server().on_message(lambda data: held.append((socket, data)) if held else socket.send(data))

    page.route_web_socket("**/stream", slow_line)
    page.goto(f"{server.url}/?flow={flow_id}")
    view, beside = page.locator(".st-key-view"), page.locator(".st-key-run-right")
    show(page, "Runs")
    page.locator("[class*=st-key-pick-run-] button").click()
    expect(view).to_contain_text("Step 5 of 5")
    redrawn(page)
    held.append(None)
    for click in (lambda: press(view, "Back"), lambda: show(beside, "State")):
        click()
        page.wait_for_timeout(1000)
    for socket, data in held[1:]:
        socket.send(data)
    held.clear()
    expect(beside.locator(".fl-fresh")).to_contain_text("s4")
    expect(view).to_contain_text("Step 4 of 5")
    view.get_by_role("slider").press("ArrowLeft")
    expect(view).to_contain_text("Step 3 of 5")
    redrawn(page)
    page.keyboard.press("ArrowLeft")
    expect(view).to_contain_text("Step 2 of 5")
