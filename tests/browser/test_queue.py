"""The page and a published link while workers do the runs, one of which is killed amid outside work."""

import re

from playwright.sync_api import expect

from tests.support.canvas import Canvas
from tests.support.harness import flow, llm, text
from tests.support.model_server import Reply
from tests.support.outside import Outside, wait_until
from tests.support.page import button, open_flow, send
from tests.support.postgres import postgres, postgres_url  # noqa: F401
from tests.support.sharing import publish
from tests.support.workers import queued_server


def test_the_page_over_the_queue(page, tmp_path, postgres_url):  # noqa: F811
    with Outside() as outside, queued_server(tmp_path, postgres_url, outside, FLOWLOOM_WORKER_TIMEOUT="2") as server:
        steps = llm("draft", "{{ input }}"), outside.post("pay", "pay {{ input }}"), text("say", "Sent: {{ pay.sent }}")
        flow_id = open_flow(page, server, flow(*steps))
        canvas, side, usual = Canvas(page), page.locator(".st-key-side"), outside.script
        outside.script = lambda request: Reply(["Once", " upon", *[" and on"] * 600], pause=0.1)
        send(page, "story")
        expect(side.locator(".fl-answer")).to_contain_text("Once upon and on")
        expect(canvas.step("draft")).to_have_attribute("data-status", "running")
        button(side, "Stop").click()
        assert outside.hung_up.wait(30)
        outside.script = usual
        button(side, "Go on from there").click()
        expect(side).to_contain_text("Sent: pay story")

        outside.hang |= {"pay Ann", "pay Bob"}
        send(page, "Ann")
        visitor = page.context.new_page()
        visitor.goto(publish(server, flow_id, visitors_approve=True)["url"])
        visitor.get_by_label("Message").fill("Bob")
        visitor.get_by_role("button", name="Send").click()
        page.bring_to_front()
        wait_until(lambda: not outside.hang)
        server.workers[0].kill()
        server.add_worker()
        expect(visitor.get_by_text("waiting for the owner")).to_be_visible()
        expect(visitor.locator("article button")).to_have_count(0)
        expect(side).to_contain_text("pay was cut off")
        side.get_by_text("add its result").click()
        side.get_by_placeholder("Such as an order number").fill('{"sent": "by hand"}')
        button(side, "It went through: go on").click()
        expect(side).to_contain_text("Sent: by hand")
        expect(side).to_contain_text("You chose to go on without repeating it.")
        page.locator(".st-key-share button").click()
        button(page.get_by_role("dialog"), "It did not: do it again").click()
        expect(page.get_by_role("dialog")).to_contain_text("Nothing is waiting")
        page.keyboard.press("Escape")

        view = page.locator(".st-key-view")
        button(side, "Add to tests").first.click()
        page.get_by_text("Tests", exact=True).first.click()
        button(view, "Run tests").click()
        expect(view).to_contain_text("1 of 1 passed")
        page.get_by_text("Runs", exact=True).first.click()
        view.get_by_role("button", name="Ann").first.click()
        button(view, "Rerun from here").click()
        button(page.get_by_role("dialog"), "Rerun").click()
        expect(view).to_contain_text(re.compile(r"rerun from say · 2 steps reused"))
        expect(view).to_contain_text("Sent: by hand")
        expect(visitor.locator(".answer")).to_have_text("Sent: pay Bob")
        assert (outside.seen["pay Ann"], outside.seen["pay Bob"]) == (1, 2)
