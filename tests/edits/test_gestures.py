"""What the canvas reports is applied once and in order, and what it is sent."""

import json
from functools import partial

import pytest

from flowloom.canvas.gestures import perform
from flowloom.canvas.inbox import Inbox
from flowloom.canvas.view import flow_view
from flowloom.editing import Editor
from tests.support.canvas import shape
from tests.support.harness import flow, group, llm, text

ADD = {"do": "add", "entry": "agent", "where": "after"}


@pytest.fixture
def editor(flows):
    return Editor(flows, flows.create(flow(text("a", ""), group("g", x=[text("b", "")], y=[]))).id)


def deliver(inbox, editor, /, *gestures, first=1, **parcel):
    numbered = [{**gesture, "number": number} for number, gesture in enumerate(gestures, first)]
    inbox.take(
        {"inbox": inbox.receipt()["inbox"], "sender": "page", "gestures": numbered, **parcel}, partial(perform, editor)
    )
    return inbox.receipt()


def select(*steps, branch=None):
    return {"do": "select", "steps": steps, "branch": branch}


def nudge(direction):
    return {"do": "nudge", "direction": direction}


def test_a_gesture_sent_twice_is_applied_once(editor):
    inbox = Inbox()
    deliver(inbox, editor, ADD)
    assert deliver(inbox, editor, ADD, ADD)["handled"] == 2
    deliver(Inbox(), editor, ADD, inbox="of the server before its restart")
    assert shape(editor.document)[2:] == ["agent", "agent_2"]


def test_a_refusal_is_reported_and_holds_up_nothing(editor):
    receipt = deliver(Inbox(), editor, {"do": "duplicate"}, ADD)
    assert receipt["refusal"] == {"number": 1, "text": "Select a step first."}
    assert editor.selected == "agent"


@pytest.mark.parametrize(
    ("gestures", "expected"),
    [
        ([select("g", branch=1), ADD], ["a", {"g": {"x": ["b"], "y": ["agent"]}}]),
        ([select("g", branch=0), {"do": "delete"}], ["a", {"g": {"y": []}}]),
        ([select("g", branch=0), nudge("right")], ["a", {"g": {"y": [], "x": ["b"]}}]),
        ([select("a"), nudge("right"), nudge("right")], [{"g": {"x": ["b"], "y": ["a"]}}]),
        ([select("b"), nudge("up"), nudge("up"), nudge("up")], ["b", "a", {"g": {"x": [], "y": []}}]),
        (
            [select("g", branch=0), {"do": "cut"}, {"do": "paste", "text": None, "where": "after"}],
            ["a", {"g": {"y": []}}, "b"],
        ),
    ],
)
def test_commands_act_on_the_selection(editor, gestures, expected):
    assert deliver(Inbox(), editor, *gestures)["refusal"] is None
    assert repr(shape(editor.document)) == repr(expected)


def test_a_faulty_setting_does_not_change_what_a_card_is():
    view = flow_view(flow(group("g", x=[]) | {"router": {"by": "rules"}, "retries": "many", "colour": 1}))
    assert view["steps"][0]["title"] == "If / else"


def test_a_private_view_tells_no_prompt_rule_or_note():
    rule = [{"value": "{{ input }}", "op": "contains", "to": "secret"}]
    gate = group("g", x=[llm("m", "secret", note="secret")]) | {"router": {"by": "rules"}}
    gate["branches"][0]["when"] = rule
    document = flow(gate, {"id": "loop", "type": "repeat", "until": rule})
    assert json.dumps(flow_view(document)).count("secret") == 5
    assert "secret" not in json.dumps(flow_view(document, private=True))
