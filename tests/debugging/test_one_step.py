"""Trying one step alone, and pinning an output."""

import pytest

from builder.edits import Rename, apply
from builder.header import BadInput
from flowloom.debugging.pins import Pins
from flowloom.runner.options import RunOptions
from tests.support.harness import flow, group, harness, llm, text
from tests.support.tools import files_holding

pytestmark = pytest.mark.anyio

A, B, C = llm("a", "a{{ input }}"), llm("b", "b{{ previous }}"), llm("c", "c{{ a }}{{ previous }}")


async def test_a_step_runs_alone_on_the_old_outputs_whatever_else_changed(app):
    first = await app.run(flow(A, B, C, llm("d", "d")), "m")
    document = flow({**A, "prompt": "other"}, B, {**C, "prompt": "C{{ a }}{{ previous }}"}, llm("d", "d"))
    tried = await app.alone(first, "c", document)
    assert (tried.output, tried.usage.model_calls, list(tried.state)) == ("<C<am><b<am>>>", 1, ["a", "b", "c"])
    tried = await app.alone(first, "c", document, given=[1])
    assert (tried.output, app.open(tried).given("c")) == ("<C<am>[1]>", {"previous": [1], "a": "<am>"})


async def test_one_item_one_round_and_a_whole_group_can_be_tried(app):
    loop = {"id": "loop", "type": "repeat", "max_rounds": 3, "steps": [llm("b", "{{ item }}{{ round }}{{ b }}")]}
    document = flow(
        {"id": "each", "type": "for_each", "items": ["x", "y"], "steps": [loop]}, group("both", l=[A], r=[])
    )
    first = await app.run(document, "m")
    assert (await app.alone(first, "each[2]/loop[2]/b", document)).output == "<y2<y1>>"
    assert app.asked == ["y2<y1>"]
    assert (await app.alone(first, "each[1]/loop", document)).usage.model_calls == 3
    assert (await app.alone(first, "both", document)).output == first.output


async def test_a_new_step_can_be_tried_if_the_run_has_what_it_reads(app):
    first = await app.run(flow(A), "m")
    assert (await app.alone(first, "b", flow(A, B, C))).output == "<b<am>>"
    with pytest.raises(BadInput, match="Nothing arrived at 'c'"):
        await app.alone(first, "c", flow(A, B, C))
    with pytest.raises(BadInput, match="reads 'b', which is newer"):
        await app.alone(first, "c", flow(A, B, text("c", "{{ b }}")), given="x")


async def test_a_step_can_be_tried_before_the_flow_has_ever_run(app):
    saved = app.studio.flows.create(flow(A, B, C))
    tried = await app.studio.runs.wait(await app.reruns.try_unrun(saved.id, saved.document, "b", "typed"))
    assert (tried.output, app.asked) == ("<btyped>", ["btyped"])
    with pytest.raises(BadInput, match="reads 'a', which has no value yet"):
        await app.reruns.try_unrun(saved.id, saved.document, "c", "typed")


async def test_a_pin_holds_only_in_runs_that_are_given_it(app):
    saved, pins = app.studio.flows.create(flow(A, B)), app.studio.part(Pins)
    pins.pin(saved.id, saved.document, "a", "pinned")
    on_page = await app.run(saved.id, "m", options=RunOptions(origin="page", pins=pins.of(saved.id, saved.document)))
    assert (on_page.output, on_page.usage.model_calls) == ("<bpinned>", 1)
    assert (await app.run(saved.id, "m")).output == "<b<am>>"
    assert app.studio.flows.get(saved.id) == saved
    assert (await app.rerun(on_page, "b", None)).output == "<bpinned>"
    assert (await app.rerun(on_page, "a", None)).output == "<b<am>>"


async def test_a_pin_does_not_reach_into_an_included_flow(app):
    app.studio.flows.create(flow(A, name="Inner"))
    document = flow(A, {"id": "sub", "type": "flow", "flow": "Inner"})
    assert (await app.run(document, options=RunOptions(origin="page", pins={"a": "p"}))).output == "<ap>"


async def test_a_pin_follows_its_step(app):
    pins, document = app.studio.part(Pins), flow(A, B, group("both", l=[]))
    pins.pin("f", document, "a", None)
    assert pins.of("f", flow(B)) == pins.of("other", document) == {}
    document = apply(document, Rename(step="a", to="first")).document
    assert pins.of("f", document) == {"first": None}
    with pytest.raises(BadInput, match="no output of its own"):
        pins.pin("f", document, "both", "x")
    pins.unpin("f", document, "first")
    assert pins.of("f", document) == {}


async def test_a_pin_keeps_no_readable_copy_of_a_typed_key(home):
    async with harness(home) as app:
        pins, typed = app.studio.part(Pins), flow(text("a", "x"), constants={"password": "typed-1234"})
        pins.pin("f", typed, "a", "Pinned")
        assert pins.of("f", flow()) == {}
        assert files_holding(home.parent, "Pinned") and not files_holding(home.parent, "typed-1234")
        assert pins.of("f", typed) == {"a": "Pinned"}
