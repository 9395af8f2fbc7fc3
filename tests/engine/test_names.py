"""What each name holds, at each place in a flow."""

import pytest

from builder.header import BadInput
from tests.support.harness import flow, group, text

pytestmark = pytest.mark.anyio


def repeat(step_id, rounds, *steps, **settings):
    return {"id": step_id, "type": "repeat", "max_rounds": rounds, "steps": list(steps), **settings}


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ constants.list }}", [1, "é", {"a": None}]),
        ("{{ constants.list.size }}", 3),
        ("{{ constants.yes }}", True),
        ("<{{ constants.list }}>", '<[1, "é", {"a": null}]>'),
        ('{{ constants.list | join: "+" }}', '1+é+{"a": null}'),
        ('{{ constants.list.last | append: "!" }}', '{"a": null}!'),
        ('{{ input | split: " " }}', ["a", '"b"']),
        ('{"said": {{ input | json }}}', '{"said": "a \\"b\\""}'),
        ("{% echo constants.list.last %}", '{"a": null}'),
        ("one\r\n{{ constants.yes }}\r\n", "one\r\ntrue\r\n"),
    ],
)
async def test_filling(app, template, expected):
    document = flow(text("out", template), constants={"list": [1, "é", {"a": None}], "yes": True})
    assert (await app.run(document, 'a "b"')).output == expected


@pytest.mark.parametrize("name", ["उत्तर", "คำตอบ", "ответ", "إجابة", "frame", "results", "class"])
async def test_a_name_can_be_in_any_script(app, name):
    assert (await app.run(flow(text(name, "x"), text("out", f"<{{{{ {name} }}}}>")))).output == "<x>"


async def test_the_transcript_has_earlier_steps_and_rounds_but_no_sibling(app):
    loop = repeat("loop", 2, text("draft", "d{{ round }}"), between=[text("fix", "f{{ round }}")])
    said = {"id": "note", "type": "reply", "text": "busy"}
    both = group("both", one=[text("left", "L")], two=[text("mine", "M"), text("seen", "{{ transcript }}")])
    result = await app.run(flow(loop, said, both), "hi")
    assert result.state["seen"] == "User: hi\n\ndraft: d1\n\nfix: f1\n\ndraft: d2\n\nmine: M"
    assert result.replies == ["busy"]


async def test_inside_a_loop_the_transcript_has_the_rounds_so_far(app):
    loop = repeat("loop", 2, text("a", "a{{ round }}"), text("b", "{{ transcript | split: 'a: ' | size }}"))
    assert (await app.run(flow(loop))).output == 3


async def test_rounds_holds_the_finished_rounds(app):
    steps = [group("g", only=[text("draft", "d{{ round }}")]), text("count", "{{ rounds.size }}")]
    result = await app.run(flow(repeat("loop", 2, *steps, between=[text("fix", "f")], result="{{ rounds }}")))
    assert result.output == [
        {"g": {"only": "d1"}, "draft": "d1", "count": 0, "fix": "f"},
        {"g": {"only": "d2"}, "draft": "d2", "count": 1},
    ]


async def test_a_step_skipped_in_this_round_is_empty_and_a_later_one_has_last_rounds_output(app):
    first = {"name": "first", "when": [{"value": "{{ round }}", "op": "equals", "to": 1}], "steps": [text("once", "O")]}
    gate = {
        "id": "gate",
        "type": "parallel",
        "router": {"by": "rules"},
        "branches": [first, {"name": "rest", "otherwise": True}],
    }
    result = await app.run(flow(repeat("loop", 2, text("early", "[{{ once }}]"), gate, text("late", "<{{ once }}>"))))
    assert (result.state["early"], result.state["late"]) == ("[O]", "<>")
    assert "once" not in result.state


async def test_outputs_start_empty_on_each_message_and_chat_values_do_not(app):
    keep = {"id": "keep", "type": "set", "name": "n", "value": "{{ chat.n | default: 0 | plus: 1 }}"}
    document = flow(repeat("loop", 2, text("grow", "{{ grow }}x")), keep, text("out", "{{ grow }} {{ chat.n }}"))
    answers = [(await app.run(document, thread=thread)).output for thread in ("a", "a", "b", None, None)]
    assert answers == ["xx 1", "xx 2", "xx 1", "xx 1", "xx 1"]


async def test_inputs_take_their_type_and_default(app):
    fields = [
        {"name": "n", "type": "number"},
        {"name": "ok", "type": "yes_no", "default": False},
        {"name": "size", "type": "choice", "options": ["S", "L"], "default": "S"},
    ]
    document = flow(text("out", "{{ inputs }}"), inputs=fields)
    assert (await app.run(document, inputs={"n": " 2.5", "size": "l"})).output == {"n": 2.5, "ok": False, "size": "L"}
    for given, named in [
        ({}, "'n'"),
        ({"n": "x"}, "number"),
        ({"n": 1, "sise": "S"}, "'size'"),
        ({"n": 1, "size": "M"}, "'S'"),
    ]:
        with pytest.raises(BadInput, match=named):
            await app.run(document, inputs=given)


@pytest.mark.parametrize(
    "template",
    [
        "{% for i in (1..9999) %}{% for j in (1..9999) %}x{% endfor %}{% endfor %}",
        "{{ (1..99999999) }}",
        "{{ (1..999999999) | reverse | first }}",
    ],
)
async def test_a_runaway_template_ends_at_a_limit(app, template):
    result = await app.run(flow(text("wild", template)))
    assert result.status == "failed"
    assert "wild" in result.error and ("limit" in result.error or "at most" in result.error)
