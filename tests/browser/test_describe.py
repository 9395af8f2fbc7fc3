"""The Describe dialog."""

from playwright.sync_api import expect

from builder.flow_file import write_yaml
from tests.support.canvas import Canvas
from tests.support.harness import flow, text
from tests.support.model_server import Reply, in_turn
from tests.support.server import Server

GREET = text("greet", "Hello")


def press(page, name):
    page.get_by_role("dialog").get_by_role("button", name=name).click()


def test_a_proposal_is_stopped_repaired_discarded_accepted_and_undone(page, server, model):
    flow_id = server.add(before := flow(GREET, name="Described"))
    send = {"id": "send", "type": "http", "url": "https://hooks.example/{{ greet }}"}
    wanted = flow(GREET, send, name="Described")
    faulty = write_yaml(wanted).replace("{{ greet }}", "{{ gret }}")
    model.script = in_turn(Reply(["flowloom: 1\n", *["# thinking\n"] * 300], pause=0.1), faulty, write_yaml(wanted))
    page.goto(f"{server.url}/?flow={flow_id}")
    dialog, describe = page.get_by_role("dialog"), page.get_by_role("button", name="Describe")
    describe.click()
    page.get_by_label("What should it do?").fill("Send the greeting on")
    press(page, "Propose")
    expect(dialog).to_contain_text("# thinking")
    press(page, "Stop")
    assert model.hung_up.wait(30)

    expect(page.get_by_label("What should it do?")).to_have_value("Send the greeting on")
    press(page, "Propose")
    expect(dialog.locator("h6")).to_have_text(["send added"])
    expect(dialog).to_contain_text("It would call hooks.example new (send)")
    expect(dialog).to_contain_text("after 1 repair")
    expect(Canvas(dialog).step("send")).to_have_attribute("data-mark", "added")
    press(page, "Discard")
    expect(dialog).to_be_hidden()
    assert server.document(flow_id) == before

    describe.click()
    press(page, "Propose")
    expect(dialog.get_by_role("button", name="Accept")).to_be_visible()
    dialog.get_by_role("button", name="Close").click()
    expect(dialog).to_be_hidden()
    describe.click()
    press(page, "Accept")
    expect(dialog).to_be_hidden()
    added = Canvas(page).step("send")
    expect(added).to_be_visible()
    assert server.document(flow_id) == wanted
    page.get_by_role("button", name="Undo").click()
    expect(added).to_be_hidden()
    assert server.document(flow_id) == before


def test_with_no_model_it_offers_one_and_then_writes_a_new_flow(page, model, tmp_path):
    model.script = in_turn(write_yaml(wanted := flow(text("bye", "Goodbye"), name="Farewell")))
    with Server(tmp_path / "bare") as server:
        flow_id = server.add(flow(GREET))
        page.goto(f"{server.url}/?flow={flow_id}")
        page.get_by_role("button", name="Describe").click()
        expect(page.get_by_role("button", name="Use the built-in model")).to_be_visible()
        press(page, "Connect a provider")
        for label, value in (("Address", model.url), ("Key", "test-key"), ("Model", "scripted")):
            page.get_by_role("dialog").get_by_label(label, exact=True).fill(value)
            page.keyboard.press("Tab")
        press(page, "Save")
        page.get_by_text("Start a new flow").click()
        page.get_by_label("What should it do?").fill("Say goodbye")
        press(page, "Propose")
        press(page, "Accept")
        expect(page).to_have_title("Farewell · Flowloom")
        assert server.flows().resolve("Farewell").document == wanted
        assert server.document(flow_id) == flow(GREET)
    assert "Traceback" not in server.log.read_text()
