"""A newcomer's first minutes, with a real mouse."""

import re

from playwright.sync_api import expect

from tests.support.canvas import Canvas, open_canvas, shape
from tests.support.harness import flow
from tests.support.model_server import echo
from tests.support.page import button, send
from tests.support.server import Server


class Typist:
    """Types into the side panel and counts the fields. It presses no key to save: the next gesture must do that."""

    def __init__(self, page):
        self.side, self.fields = page.locator(".st-key-side"), 0

    def type(self, label, text, number=0):
        self.side.get_by_label(label, exact=True).nth(number).fill(text)
        self.fields += 1

    def at(self, step_id):
        expect(self.side.get_by_label("Name", exact=True).first).to_have_value(step_id)
        return self


def test_with_no_key_it_opens_on_an_example_that_routes(page, home):
    with Server(home) as server:
        page.goto(server.url)
        canvas = Canvas(page)
        button(page, "Has my parcel left yet?").click()
        expect(page.locator(".fl-answer")).to_contain_text("shipped", timeout=120_000)
        expect(canvas.step("desk")).to_contain_text("Picked order")
        expect(canvas.step("orders")).to_have_attribute("data-status", "done")
        expect(canvas.step("policy")).to_have_attribute("data-status", "skipped")
        expect(page).to_have_url(re.compile(r"\?flow=\w+"))
        assert page.evaluate("document.querySelector('[data-testid=stMain]').scrollHeight") <= 768
        page.get_by_text("Compiled graph").click()
        expect(page.get_by_text("6 nested graphs")).to_be_visible()
        expect(page.frame_locator("iframe").locator("canvas")).to_be_visible()


def test_router_three_agents_merge_from_an_empty_canvas(page, server, model):
    model.script = lambda request: f"[{request.system}] {request.last}"
    page.goto(f"{server.url}/flows")
    button(page, "New flow").click()
    canvas, typist = Canvas(page), Typist(page)
    router = canvas.drop("router", canvas.end())
    typist.at(router).type("What it is for", "Where a parcel is, shipping and delivery", 0)
    typist.type("What it is for", "Recipes and cooking", 1)
    agents = []
    for branch in ("orders", "products", "other"):
        agents.append(canvas.drop("agent", canvas.end(router, branch)))
        typist.at(agents[-1]).type("Instructions", f"You know {branch}.")
    merge = canvas.drop("llm", canvas.end())
    typist.at(merge).type("Instructions", "Merge.")
    send(page, "How long do I boil an egg?")
    answer = "[Merge.] [You know products.] How long do I boil an egg?"
    expect(page.locator(".fl-answer")).to_have_text(answer, timeout=120_000)
    page.get_by_text("Final state").click()
    expect(page.locator(".fl-tree b")).to_have_text([router, agents[1], merge])
    clicks, fields = canvas.actions + 2, typist.fields + 1
    print(f"{clicks} clicks and drags, {fields} typed fields")
    assert clicks <= 16 and fields <= 8

    server.restart()
    page.goto(f"{server.url}/flows")
    page.get_by_role("link", name="Untitled flow").click()
    expect(Canvas(page).step(agents[2])).to_contain_text("You know other.")
    expect(page.locator(".fl-answer")).to_have_text(answer)
    branches = dict(zip(("orders", "products", "other"), ([agent] for agent in agents), strict=True))
    assert shape(server.document(page.url.rpartition("=")[2])) == [{router: branches}, merge]


def test_the_generate_and_grade_loop_by_dragging(page, server, model):
    def script(request):
        if request.schema:
            return {"grade": "pass" if request.last.count("+") == 2 else "fail"}
        return request.last + "+"

    model.script = script
    canvas, typist = open_canvas(page, server, flow()), Typist(page)
    side = typist.side
    loop = canvas.drop("repeat", canvas.end())
    writer = canvas.drop("llm", canvas.end(loop))
    typist.at(writer).type("Prompt", f"{{{{ {writer} | default: input }}}}")
    grader = canvas.drop("llm", canvas.end(loop))
    typist.at(grader)
    button(side, "Add").click()
    typist.type("Name", "grade", 1)
    canvas.select(loop)
    typist.at(loop)
    button(side, "Add").click()
    typist.type("Value", f"{{{{ {grader}.grade }}}}")
    typist.type("With", "pass")
    typist.type("Result", f"{{{{ {writer} }}}}")
    send(page, "joke")
    expect(page.locator(".fl-answer")).to_have_text("joke++")
    expect(page.locator(".fl-route")).to_contain_text("Stopped in round 2")
    model.script = echo
