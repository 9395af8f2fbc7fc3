"""What a person does on the page, outside the canvas."""

import re


def open_flow(page, server, document):
    flow_id = server.add(document)
    page.goto(f"{server.url}/?flow={flow_id}")
    page.get_by_test_id("stChatInputTextArea").wait_for()
    return flow_id


def redrawn(page):
    """Wait out a redraw that has begun. Until it ends, Streamlit shows old elements beside their replacements."""
    page.locator("[data-test-script-state=notRunning]").wait_for()


def send(page, message):
    box = page.get_by_test_id("stChatInputTextArea")
    box.fill(message)
    box.press("Enter")


def button(scope, words):
    """The visible button with these words in its name, which also holds its icon's."""
    return scope.get_by_role("button", name=re.compile(rf"(^|\s){re.escape(words)}(\s|$)")).locator("visible=true")
