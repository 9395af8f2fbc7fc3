import pytest

from builder.engine.program import Program
from flowloom.sharing.answer_steps import answer_steps
from tests.support.harness import flow, group, llm, text

A, B, C = (llm(name, "x") for name in "abc")
KEEP = {"id": "keep", "type": "set", "name": "n", "value": 1}
END = {"id": "stop", "type": "end"}


def router(**branches):
    return {**group("pick", **branches), "router": {"by": "model", "pick": "one"}}


@pytest.mark.parametrize(
    ("steps", "found"),
    [
        ([A, B], {"b": True}),
        ([A, KEEP, text("t", "{{ previous }}")], {"a": True}),
        ([A, text("t", "{{a}}")], {"a": True}),
        ([A, B, text("t", "{{ a }}")], {}),
        ([A, text("t", "Say: {{ a }}")], {}),
        ([A, {"id": "ok", "type": "approval"}], {}),
        ([A, router(one=[B], two=[C], none=[])], {"b": True, "c": True}),
        ([router(one=[A, END], two=[B]), C], {"a": True, "c": True}),
        ([group("both", one=[A], two=[B, END])], {}),
        ([{"id": "r", "type": "repeat", "steps": [A]}], {}),
        ([{**A, "fields": [{"name": "why", "type": "text"}]}], {}),
        ([{**A, "retries": 1}], {"a": False}),
        ([{**A, "fallback_model": "other"}], {"a": False}),
        ([{**router(one=[A]), "fallback": "sorry"}], {"a": False}),
        ([{"id": "a", "type": "agent", "tools": ["add"]}], {"a": False}),
        ([B, {"id": "sub", "type": "flow", "flow": "inner"}], {"sub#/a": True}),
    ],
)
def test_only_text_that_reaches_the_end_unchanged_counts_as_the_answer(steps, found):
    assert answer_steps(Program(flow(*steps), {"inner": flow(A)})) == found
