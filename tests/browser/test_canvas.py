"""Building a flow on the canvas with a real mouse."""

from playwright.sync_api import expect

from builder.tree import find
from tests.support.canvas import Canvas, open_canvas, shape
from tests.support.harness import flow, group, text
from tests.support.page import redrawn

A, B, C = (text(name, name) for name in "abc")


def test_router_three_agents_and_merge_take_five_drags(page, server):
    canvas = open_canvas(page, server, flow())
    router = canvas.drop("router", canvas.end())
    for branch in ("orders", "products", "other"):
        canvas.drop("agent", canvas.end(router, branch))
    canvas.drop("llm", canvas.end())
    branches = {"orders": ["agent"], "products": ["agent_2"], "other": ["agent_3"]}
    assert shape(canvas.saved()) == [{"router": branches}, "ai_model"]
    assert canvas.actions == 5
    redrawn(page)
    expect(page.get_by_label("Name", exact=True)).to_have_value("ai_model")
    expect(canvas.root.locator("[data-problem]")).to_have_count(0)


def test_each_kind_of_edit_can_be_undone_and_redone(page, server):
    canvas = open_canvas(page, server, flow(A, group("g", x=[B], y=[])))

    def tool(name, *selected):
        canvas.select(*selected)
        canvas.click(canvas.tool(name))

    def by_plus():
        canvas.click(canvas.before("a"))
        canvas.choose("code")

    def wrap():
        tool("Wrap in a group or loop", "a", "g")
        canvas.choose("repeat")

    def remove_branch():
        canvas.click(canvas.branch("g", "x"))
        canvas.press("Delete")

    def copy_and_paste():
        tool("Copy", "a")
        canvas.click(canvas.end("g", "y"))
        canvas.choose("paste")

    def rename():
        canvas.select("a")
        name = page.get_by_label("Name", exact=True)
        expect(name).to_have_value("a")
        name.fill("first")
        name.press("Enter")
        canvas.select("first")

    g = {"g": {"x": ["b"], "y": []}}
    start = canvas.saved()
    for edit, expected in [
        (lambda: canvas.drop("agent", canvas.before("g")), ["a", "agent", g]),
        (lambda: canvas.drop("agent", canvas.beside("a")), [{"group": {"a": ["a"], "agent": ["agent"]}}, g]),
        (lambda: canvas.drop("if", canvas.step("g")), ["a", g]),
        (by_plus, ["code", "a", g]),
        (lambda: canvas.drag(canvas.step("b"), canvas.end("g", "y")), ["a", {"g": {"x": [], "y": ["b"]}}]),
        (lambda: canvas.drag(canvas.step("g"), canvas.before("a")), [g, "a"]),
        (lambda: canvas.drag(canvas.step("a"), canvas.new_branch("g")), [{"g": {**g["g"], "a": ["a"]}}]),
        (lambda: canvas.click(canvas.new_branch("g")), ["a", {"g": {**g["g"], "branch_3": []}}]),
        (remove_branch, ["a", {"g": {"y": []}}]),
        (lambda: tool("Delete", "g"), ["a"]),
        (lambda: tool("Cut", "a"), [g]),
        (copy_and_paste, ["a", {"g": {"x": ["b"], "y": ["a_2"]}}]),
        (lambda: tool("Duplicate", "a"), ["a", "a_2", g]),
        (wrap, [{"repeat": ["a", g]}]),
        (lambda: tool("Unwrap", "g"), ["a", "b"]),
        (rename, ["first", g]),
    ]:
        edit()
        edited = canvas.saved()
        assert shape(edited) == expected and edited != start
        canvas.click(canvas.tool("Undo"))
        assert canvas.saved() == start
        canvas.press("Control+Shift+Z")
        assert canvas.saved() == edited
        canvas.press("Control+Z")
        expect(canvas.tool("Undo")).to_be_disabled()


def test_slots_light_up_but_not_inside_what_is_dragged_and_escape_lets_go(page, server):
    canvas = open_canvas(page, server, flow(A, group("g", x=[B])))
    canvas.hold(canvas.step("g"), canvas.before("a"))
    expect(canvas.before("a")).to_have_attribute("data-lit", "true")
    expect(canvas.before("b")).to_have_attribute("data-lit", "false")
    expect(canvas.root.locator(".marker")).to_have_attribute("data-zone", "before:a")
    page.keyboard.press("Escape")
    page.mouse.up()
    canvas.drag(canvas.step("g"), canvas.before("b"))
    assert shape(canvas.saved()) == ["a", {"g": {"x": ["b"]}}]


def test_twenty_rapid_edits_are_all_saved(page, server):
    canvas = open_canvas(page, server, flow(A, B))
    canvas.select("b")
    name = page.get_by_label("Name", exact=True)
    expect(name).to_have_value("b")
    name.fill("renamed")
    for _ in range(3):
        canvas.drag(canvas.entry("agent"), canvas.beside("a", "left"), wait=False)
    canvas.settle()
    assert find(canvas.saved(), "renamed") and find(canvas.saved(), "agent_3")
    canvas.press("Control+Z", "Control+Z", "Control+Z")
    assert shape(canvas.saved()) == ["a", "renamed"]
    canvas.press("Escape")
    box = canvas.entry("template").bounding_box()
    for _ in range(10):
        page.mouse.click(box["x"] + 50, box["y"] + 10)
        page.keyboard.press("Control+D")
    canvas.settle()
    assert shape(canvas.saved())[2:] == ["text", *(f"text_{number}" for number in range(2, 21))]


def test_an_edit_leaves_the_view_where_it_was_put(page, server):
    canvas = open_canvas(page, server, flow(A, B))
    opened = canvas.viewport()
    canvas.drag((250, 500), (310, 530))
    canvas.click(canvas.tool("Zoom out"))
    moved = canvas.viewport()
    canvas.drop("router", canvas.before("b"))
    page.get_by_label("Flow name").fill("Renamed")
    canvas.drag(canvas.step("a"), canvas.end())
    assert canvas.saved()["name"] == "Renamed"
    assert opened != moved == canvas.viewport()
    canvas.fit()
    assert canvas.viewport() == opened


def test_a_block_dropped_at_the_foot_comes_into_view_at_the_same_zoom(page, server):
    canvas = open_canvas(page, server, flow(A, B))
    board, end = canvas.board.bounding_box(), canvas.end().bounding_box()
    canvas.drag((board["x"] + 30, 150), (board["x"] + 30, 150 + board["y"] + board["height"] - 150 - end["y"]))
    zoom = canvas.viewport().split("scale")[1]
    block = canvas.drop("router", canvas.end())
    frame = canvas.root.locator(f'[data-id="frame:{block}"]').bounding_box()
    assert board["y"] < canvas.step(block).bounding_box()["y"]
    assert frame["y"] + frame["height"] < board["y"] + board["height"]
    assert canvas.viewport().split("scale")[1] == zoom


def test_copying_between_flows_in_two_tabs(context, server):
    source = open_canvas(context.new_page(), server, flow(A, text("b", "{{ a }}"), C))
    source.page.keyboard.down("Shift")
    first, second = source.step("a").bounding_box(), source.step("b").bounding_box()
    source.drag((first["x"] - 40, first["y"] - 5), (second["x"] + 40, second["y"] + 20))
    source.page.keyboard.up("Shift")
    expect(source.root.locator(".card[data-selected]")).to_have_count(2)
    source.press("Control+C")
    other = open_canvas(context.new_page(), server, flow(text("a", "mine")))
    other.click(other.tool("Paste"))
    assert other.saved()["steps"] == [text("a", "mine"), text("a_2", "a"), text("b", "{{ a_2 }}")]


def test_a_stale_tab_cannot_delete_newer_work(context, server):
    one = open_canvas(context.new_page(), server, flow(group("g", x=[])))
    page = context.new_page()
    page.goto(one.page.url)
    two = Canvas(page)
    two.select("g")
    one.drop("agent", one.end("g", "x"))
    two.press("Delete")
    expect(page.get_by_text("Another tab changed")).to_be_visible()
    expect(two.step("agent")).to_be_visible()
    assert shape(one.saved()) == [{"g": {"x": ["agent"]}}]


def test_an_edit_made_while_the_server_is_away_is_saved_once(page, server):
    canvas = open_canvas(page, server, flow(A))
    canvas.drop("code", canvas.end())
    server.stop(kill=True)
    try:
        canvas.drag(canvas.entry("agent"), canvas.before("a"), wait=False)
        expect(canvas.root.get_by_role("alert")).to_contain_text("Waiting for Flowloom")
    finally:
        server.start()
    expect(canvas.step("agent")).to_be_visible()
    canvas.settle()
    assert shape(canvas.saved()) == ["agent", "a", "code"]
