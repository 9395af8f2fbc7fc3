"""What the canvas shows: runs, problems, large flows, its picture, and flows that cannot be edited."""

import struct
import sys

from playwright.sync_api import expect

from tests.support.canvas import Canvas, open_canvas
from tests.support.harness import flow, group, llm, text
from tests.support.page import send
from tests.support.server import Server

MARKUP = '<img src="x" onerror="document.title=1"> **bold**'


def test_a_run_lights_up_its_path_also_after_a_reload(page, server):
    gate = group("gate", yes=[llm("answer", "{{ input }}")], no=[text("sorry", "")]) | {"router": {"by": "rules"}}
    gate["branches"][0]["when"] = [{"op": "contains", "to": "parcel"}]
    gate["branches"][1]["otherwise"] = True
    canvas = open_canvas(page, server, flow(gate, {"id": "broken", "type": "code", "source": "1 / 0"}))
    send(page, "my parcel")
    for reload in (False, True):
        if reload:
            page.reload()
        expect(canvas.step("broken").get_by_role("img", name="Failed")).to_be_visible()
        expect(canvas.step("broken")).to_contain_text("division by zero")
        expect(canvas.step("sorry").get_by_role("img", name="Skipped")).to_be_visible()
        expect(canvas.step("answer")).to_contain_text("tokens")
        expect(canvas.step("gate")).to_contain_text("Picked yes")
        expect(canvas.step("gate")).to_contain_text("contains parcel")
        expect(canvas.branch("gate", "no")).to_have_attribute("data-picked", "false")
        assert canvas.root.locator(".wires .taken").get_attribute("d")


def test_problems_show_on_their_steps_and_on_a_folded_group(page, server):
    steps = [text("typo", "{{ inptu }}"), {"id": "odd", "type": "teleport"}]
    canvas = open_canvas(page, server, flow(group("g", x=steps)))
    expect(canvas.step("typo")).to_contain_text("inptu")
    expect(canvas.step("odd")).to_contain_text("no node type 'teleport'")
    canvas.click(canvas.tool("Fold g"))
    expect(canvas.step("typo")).to_have_count(0)
    expect(canvas.step("g")).to_have_attribute("data-problem", "true")
    canvas.click(canvas.tool("2 problems"))
    canvas.choose("teleport")
    assert canvas.selected() == ["odd"]


def test_what_people_wrote_stays_text(page, server):
    canvas = open_canvas(page, server, flow(group("g", **{MARKUP: [text("a", MARKUP) | {"note": MARKUP}]})))
    expect(canvas.step("a").locator(".note")).to_have_text(MARKUP)
    expect(canvas.branch("g", MARKUP)).to_have_text(MARKUP)
    expect(canvas.root.locator("img")).to_have_count(0)


def test_a_flow_of_500_steps_draws_only_what_is_in_sight_and_gives_a_whole_picture(page, server):
    canvas = open_canvas(page, server, flow(*(text(f"s{number}", "x") for number in range(500))))
    expect(canvas.root.locator(".react-flow__minimap")).to_be_visible()
    assert canvas.root.locator(".card").count() < 20
    canvas.click(canvas.tool("Find a step"))
    canvas.choose("s400")
    canvas.drop("agent", canvas.before("s400"))
    assert canvas.saved()["steps"][400]["id"] == "agent"
    with page.expect_download() as download:
        canvas.click(canvas.tool("Download a picture"))
    width, height = struct.unpack(">II", download.value.path().read_bytes()[16:24])
    assert download.value.suggested_filename.endswith(".png") and height > 100 * width > 0


READ_ONLY = """
import streamlit as st
from flowloom.canvas.component import show_flow

steps = [{"id": name, "type": "template", "text": name} for name in "abc"]
events = [{"type": "step", "step": "c", "status": "done", "seconds": 2}]
asked = "c" if st.toggle("Last") else None
chosen = show_flow({"steps": steps}, key="old", marks={"a": "added", "b": "removed"}, events=events, selected=asked)
st.text(f"chosen: {chosen}")
"""


def test_a_read_only_canvas_shows_marks_and_statuses_and_only_selects(page, tmp_path):
    (tmp_path / "shown.py").write_text(READ_ONLY)
    options = ["--server.port={port}", "--server.address=127.0.0.1", "--server.headless=true"]
    command = [sys.executable, "-m", "streamlit", "run", "shown.py", *options, "--browser.gatherUsageStats=false"]
    with Server(tmp_path / "home", command) as server:
        page.goto(server.url)
        canvas = Canvas(page)
        expect(canvas.step("a")).to_contain_text("added")
        expect(canvas.step("c")).to_contain_text("2.0 s")
        expect(canvas.root.locator(".slot, .palette")).to_have_count(0)
        canvas.select("b")
        canvas.press("Delete")
        expect(page.get_by_text("chosen: b")).to_be_visible()
        expect(canvas.step("b")).to_have_attribute("data-mark", "removed")
        page.get_by_text("Last").click()
        expect(canvas.step("c")).to_have_attribute("data-selected", "true")
