"""The chat beside the canvas."""

import threading

import pytest
from playwright.sync_api import expect

from tests.support.harness import flow, group, llm, text
from tests.support.model_server import Failure, ModelServer, Reply, calls, echo
from tests.support.page import button, open_flow, send
from tests.support.server import Server


@pytest.fixture(autouse=True)
def echoing(model):
    model.script = echo


def test_tokens_stream_a_reload_picks_the_run_up_and_stop_stops(page, server, model):
    model.script = lambda request: Reply([f"word{n} " for n in range(600)], pause=0.2)
    open_flow(page, server, flow(llm("writer", "{{ input }}")))
    send(page, "go")
    expect(page.locator(".fl-answer")).to_contain_text("word0 word1")
    page.reload()
    expect(page.locator(".fl-answer")).to_contain_text("word0 word1 word2")
    button(page, "Stop").click()
    expect(page.get_by_text("Stopped.")).to_be_visible()
    assert model.hung_up.wait(10)
    model.script = echo
    send(page, "the next message")
    expect(page.locator(".fl-answer")).to_have_text("the next message")


def test_what_people_and_models_write_stays_text(page, server):
    tricky = "$5 and $10 :red[x] :smile: <b onclick=x>hi</b> ![p](http://127.0.0.1:1/p.png)"
    open_flow(page, server, flow(llm("say", "{{ input }}"), samples=[tricky]))
    page.locator(".st-key-samples").get_by_text("$5 and $10 :red[x]").click()
    expect(page.locator(".fl-user")).to_have_text(tricky)
    expect(page.locator(".fl-answer")).to_contain_text("$5 and $10 :red[x] :smile: <b onclick=x>hi</b>")
    expect(page.locator(".st-key-side img")).to_have_count(0)


def test_a_failure_names_its_step_and_going_on_redoes_only_that(page, server, model):
    model.script = lambda request: Failure(401, "Wrong key") if request.last == "b" else request.last
    open_flow(
        page,
        server,
        flow(group("both", one=[llm("good", "a")], two=[llm("bad", "b")]), text("out", "{{ good }}{{ bad }}")),
    )
    send(page, "go")
    expect(page.locator(".st-key-side").get_by_role("alert")).to_contain_text("Step 'bad' failed")
    model.script = echo
    model.requests.clear()
    button(page, "Go on from there").click()
    expect(page.locator(".fl-answer")).to_have_text("ab")
    assert [request.last for request in model.requests] == ["b"]


def test_inputs_questions_and_separate_chats(page, server):
    keep = {"id": "keep", "type": "set", "name": "cities", "value": "{{ chat.cities }}{{ city }};"}
    steps = [
        {"id": "city", "type": "ask", "message": "Which city?"},
        keep,
        text("out", "{{ inputs.tone }} {{ chat.cities }}"),
    ]
    open_flow(page, server, flow(*steps, inputs=[{"name": "tone", "default": "dry"}]))

    def converse(message, city, answer):
        send(page, message)
        page.get_by_placeholder("Type your reply").wait_for()
        send(page, city)
        expect(page.locator(".fl-answer").last).to_have_text(answer)

    converse("first chat", "Oslo", "dry Oslo;")
    page.locator(".st-key-new-chat button:visible").click()
    expect(page.locator(".fl-user")).to_have_count(0)
    page.get_by_label("tone").fill("warm")
    converse("second chat", "Lima", "warm Lima;")
    button(page, "Chats").click()
    button(page, "first chat").click()
    expect(page.locator(".fl-user").first).to_have_text("first chat")
    converse("again", "Rome", "warm Oslo;Rome;")
    button(page, "Chats").click()
    page.get_by_role("dialog").get_by_role("button", name="delete").first.click()
    button(page, "Delete this chat for good").click()
    expect(page.locator(".fl-user")).to_have_count(0)


def test_a_question_can_be_answered_while_another_branch_runs(page, server, model):
    answered = threading.Event()
    model.script = lambda request: "slow" if answered.wait(60) else "late"
    check = {"id": "check", "type": "approval"}
    open_flow(page, server, flow(group("g", a=[check], b=[llm("b", "x")]), text("out", "{{ check }} {{ b }}")))
    send(page, "draft")
    page.locator(".st-key-side").get_by_text("Edit", exact=True).click()
    page.get_by_label("Your version").fill("better")
    button(page, "Approve").click()
    expect(button(page, "Approve")).to_have_count(0)
    answered.set()
    expect(page.locator(".fl-answer")).to_have_text("better slow")


def test_a_tool_call_is_approved_after_a_restart(page, server, model):
    model.script = lambda request: (
        f"It is {request.results[0]}." if request.results else calls(("add", {"a": 2, "b": 3}))
    )
    model.requests.clear()
    open_flow(page, server, flow({"id": "sums", "type": "agent", "tools": ["add"], "approve": ["add"]}))
    send(page, "2 + 3?")
    expect(button(page, "Approve")).to_be_visible()
    server.restart(kill=True)
    page.reload()
    button(page, "Approve").click()
    expect(page.locator(".fl-answer")).to_have_text("It is 5.")
    assert len(model.requests) == 2


def test_with_no_model_the_chat_offers_both_ways_and_goes_on_once_connected(page, home):
    def guarded(request):
        return request.last if request.headers["authorization"] == "Bearer right" else Failure(401, "Wrong key")

    with ModelServer(guarded) as model, Server(home) as server:
        open_flow(page, server, flow(llm("writer", "{{ input }}!")))
        send(page, "hello")
        expect(button(page, "Use the built-in model")).to_be_visible()
        expect(page.get_by_text("Demo quality")).to_be_visible()
        button(page, "Connect a provider").click()
        dialog = page.get_by_role("dialog")
        dialog.get_by_label("Provider").fill("Other")
        page.get_by_role("option", name="Other").click()
        expect(dialog.get_by_label("Address")).to_have_value("")
        dialog.get_by_label("Address").fill(model.url)
        dialog.get_by_label("Model", exact=True).fill("scripted")
        for key, verdict in (("wrong", "key"), ("right", "It works")):
            dialog.get_by_label("Key", exact=True).fill(key)
            button(dialog, "Test").click()
            expect(dialog.get_by_test_id("stAlert")).to_contain_text(verdict)
        button(dialog, "Save").click()
        expect(page.locator(".fl-answer")).to_have_text("hello!")
