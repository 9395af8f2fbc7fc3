"""The canvas without a mouse, and for a screen reader."""

import pytest
from playwright.sync_api import expect

from tests.support.canvas import open_canvas, shape
from tests.support.harness import flow, group, text
from tests.support.page import send
from tests.support.server import ROOT

AXE = ROOT / "flowloom/canvas/frontend/node_modules/axe-core/axe.min.js"


def test_a_flow_is_built_by_keyboard_alone(page, server):
    canvas = open_canvas(page, server, flow())
    for _ in range(60):
        page.keyboard.press("Tab")
        if canvas.board.evaluate("board => board.matches(':focus')"):
            break

    def add(words, key="a"):
        canvas.press(key)
        canvas.choose(words)

    add("if")
    canvas.press("ArrowDown")
    expect(canvas.root.locator("[aria-live]")).to_contain_text("Branch yes of if_else")
    add("agent")
    canvas.press("ArrowUp", "ArrowRight")
    add("code")
    add("text", "Shift+A")
    canvas.press("Escape")
    add("ai model")
    add("repeat", "g")
    canvas.press("ArrowDown", "ArrowDown")
    add("say", "Enter")
    add("tool", "p")
    canvas.press("/")
    canvas.choose("code")
    canvas.press("Alt+ArrowLeft", "Shift+ArrowUp", "Alt+ArrowRight", "b")
    assert shape(canvas.saved()) == [
        {"if_else": {"yes": [], "branch_3": [], "no": ["text", "agent", "code"]}},
        {"repeat": (["ai_model"], [{"group": {"say": ["say"], "tool": ["tool"]}}])},
    ]
    canvas.press("?")
    expect(canvas.root.get_by_role("dialog")).to_contain_text("Wrap in a group or loop")


def test_the_palette_is_searched_by_what_a_step_does(page, server):
    canvas = open_canvas(page, server, flow())
    canvas.root.get_by_role("searchbox").click()
    page.keyboard.type("intent")
    expect(canvas.root.locator(".entry")).to_have_text(["Router"])
    canvas.press("Enter")
    expect(canvas.step("router")).to_be_visible()
    expect(page.get_by_role("dialog")).to_have_count(0)


@pytest.mark.skipif(not AXE.exists(), reason="needs `npm ci` in flowloom/canvas/frontend")
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_serious(page, server, scheme):
    page.emulate_media(color_scheme=scheme)
    gate = group("g", x=[text("a", "a") | {"note": "A note"}], y=[text("b", "b")]) | {"router": {"by": "rules"}}
    gate["branches"][0]["when"] = [{"op": "not_empty"}]
    gate["branches"][1]["otherwise"] = True
    canvas = open_canvas(page, server, flow(gate, {"id": "loop", "type": "repeat", "steps": []}))
    page.evaluate(AXE.read_text())

    def serious():
        found = canvas.root.evaluate("root => axe.run(root.getRootNode().host)")
        assert found["passes"]
        faults = (each for each in found["violations"] if each["impact"] in ("serious", "critical"))
        return [(each["id"], node["html"], node["failureSummary"]) for each in faults for node in each["nodes"]]

    send(page, "hello")
    expect(canvas.step("loop")).to_have_attribute("data-status", "done")
    assert serious() == []
    canvas.click(canvas.branch("g", "y"))
    canvas.press("Delete", "Control+Z", "Escape", "m")
    for key in ("a", "?"):
        canvas.press(key)
        assert serious() == []
        canvas.press("Escape")
    canvas = open_canvas(page, server, flow(text("a", "{{ nothing }}"), {"id": "b", "type": "teleport"}))
    page.evaluate(AXE.read_text())
    assert serious() == []
