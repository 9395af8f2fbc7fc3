"""A rerun repeats its step and what follows, and of the rest exactly what has changed."""

from copy import deepcopy

import pytest

from builder.edits import Rename, SetSetting, apply
from builder.header import BadInput
from flowloom.documents.files import Files
from flowloom.flows import NotFound
from flowloom.runner.options import RunOptions
from tests.support.harness import flow, group, llm, text
from tests.support.model_server import Failure, calls

pytestmark = pytest.mark.anyio

FIVE = [llm(f"s{n}", f"{n}{{{{ previous }}}}") for n in range(1, 6)]
LOOP = flow({"id": "loop", "type": "repeat", "max_rounds": 3, "steps": FIVE})


def changed(document, step, **settings):
    for name, value in settings.items():
        document = apply(document, SetSetting(step=step, path=(name,), value=value)).document
    return document


def renamed(document, step, to):
    return apply(document, Rename(step=step, to=to)).document


@pytest.mark.parametrize(
    ("document", "key"),
    [
        (flow(*FIVE), "s4"),
        (flow(group("both", main=FIVE, side=[llm("other", "side")])), "s4"),
        (LOOP, "loop[3]/s4"),
        (flow({"id": "each", "type": "for_each", "items": ["a", "b", "c"], "steps": FIVE}), "each[2]/s4"),
    ],
    ids=["chain", "group", "last round", "one item"],
)
async def test_from_step_four_of_five_makes_two_model_calls(app, document, key):
    first = await app.run(document, "m")
    again = await app.rerun(first, key, document)
    assert [prompt[0] for prompt in app.asked] == ["4", "5"]
    assert (again.status, again.output, again.state) == ("done", first.output, first.state)
    assert again.usage.model_dump() == {"model_calls": 2, "input_tokens": 10, "output_tokens": 4}
    assert app.studio.history.result(first.run) == first


async def test_a_changed_prompt_is_used(app):
    first = await app.run(flow(*FIVE), "m")
    again = await app.rerun(first, "s4", changed(flow(*FIVE), "s4", prompt="new {{ s1 }}"))
    assert (app.asked, again.output) == (["new <1m>", "5<new <1m>>"], "<5<new <1m>>>")


async def test_a_changed_output_flows_on_and_outlasts_the_next_rerun(app):
    document = flow(*FIVE)
    edited = await app.rerun(await app.run(document, "m"), "s3", document, output={"n": 1})
    assert app.asked == ['4{"n": 1}', '5<4{"n": 1}>']
    again = await app.rerun(edited, "s5", document)
    assert (again.usage.model_calls, again.state["s3"], again.output) == (1, {"n": 1}, edited.output)


async def test_an_earlier_change_reruns_only_the_steps_that_it_reaches(app):
    steps = [llm("a", "a"), llm("b", "b{{ constants.tone }}"), llm("c", "c{{ a }}"), llm("d", "d{{ constants.size }}")]
    document = flow(*steps, llm("e", "e"), constants={"tone": "dry", "size": 1})
    first = await app.run(document, "m")
    await app.rerun(first, "e", changed(document, "a", prompt="A"))
    assert app.asked == ["A", "c<A>", "e"]
    await app.rerun(first, "e", {**document, "constants": {"tone": "dry", "size": True}})
    assert app.asked == ["dtrue", "e"]
    await app.rerun(first, "e", changed(changed(document, "a", note="Why"), "b", temperature=0.5))
    assert app.asked == ["bdry", "e"]


async def test_earlier_rounds_of_a_changed_step_are_kept_unless_asked_otherwise(app):
    first, document = await app.run(LOOP, "m"), changed(LOOP, "s4", prompt="x{{ previous }}")
    fresh = await app.run(document, "m")
    again = await app.rerun(first, "loop[3]/s4", document, keep_laps=False)
    assert (again.output, again.usage.model_calls) == (fresh.output, 12)
    kept = await app.rerun(first, "loop[3]/s4", document)
    assert [prompt[0] for prompt in app.asked] == ["x", "5"]
    assert (await app.rerun(kept, "loop[3]/s5", document)).output == fresh.output


async def test_renamed_steps_and_loops_are_known_again(app):
    document = changed(LOOP, "s3", prompt="3{{ s1 }}")
    first = await app.run(document, "m")
    document = renamed(renamed(renamed(document, "s1", "one"), "loop", "again"), "s4", "four")
    for key in ("loop[3]/s4", "again[3]/four"):
        again = await app.rerun(first, key, document)
        assert (again.usage.model_calls, again.output, again.state["one"]) == (2, first.output, first.state["s1"])


async def test_swapped_names_do_not_swap_outputs(app):
    first = await app.run(flow(llm("a", "one"), llm("b", "two"), text("c", "{{ a }}{{ b }}")))
    again = await app.rerun(first, "c", flow(llm("b", "one"), llm("a", "two"), text("c", "{{ a }}{{ b }}")))
    assert again.output == "<two><one>"


async def test_the_route_is_reused_until_the_router_changes(app, model):
    model.script = lambda request: {"branch": "a", "intent": "x"} if request.schema else request.last
    branches = [{"name": name, "description": name, "steps": [llm(name, name)]} for name in "ab"]
    document = flow({"id": "pick", "type": "parallel", "router": {"by": "model"}, "branches": branches})
    first = await app.run(document, "m")
    assert (await app.rerun(first, "a", document)).usage.model_calls == 1
    assert (await app.rerun(first, "pick", document)).usage.model_calls == 2
    document = deepcopy(document)
    document["steps"][0]["branches"][1]["description"] = "Something else"
    assert (await app.rerun(first, "a", document)).usage.model_calls == 2


async def test_an_agent_keeps_its_tool_calls_in_the_trace(app, model):
    model.script = lambda request: (
        calls(("multiply", {"a": 6, "b": 7})) if request.tools and not request.results else request.last
    )
    document = flow({"id": "agent", "type": "agent", "tools": ["multiply"]}, llm("last", "{{ agent }}!"))
    first = await app.run(document, "m")
    again = await app.rerun(first, "last", document)
    assert (again.output, again.usage.model_calls) == (first.output, 1)
    assert app.entries(again).keys() == app.entries(first).keys()


async def test_an_included_flow_runs_again_once_it_has_changed(app):
    deepest = app.studio.flows.create(flow(llm("inner", "old"), name="Deepest"))
    app.studio.flows.create(flow({"id": "on", "type": "flow", "flow": "Deepest"}, name="Middle"))
    document = flow({"id": "sub", "type": "flow", "flow": "Middle"}, llm("last", "{{ sub }}"))
    first = await app.run(document, "m")
    assert (await app.rerun(first, "last", document)).usage.model_calls == 1
    app.studio.flows.save(deepest.id, flow(llm("inner", "new"), name="Deepest"), deepest.revision)
    assert (await app.rerun(first, "last", document)).output == "<<new>>"


async def test_an_approval_stands_only_for_what_was_approved(app):
    document = flow(llm("draft", "d"), {"id": "ok", "type": "approval"}, llm("send", "s{{ previous }}"), llm("z", "z"))
    first = await app.answer(await app.run(document))
    assert (await app.rerun(first, "z", document)).status == "done"
    waiting = await app.rerun(first, "z", changed(document, "draft", prompt="e"))
    assert waiting.waiting[0].value == "<e>"
    done = await app.answer(waiting, value="<d>")
    assert (done.status, app.asked) == ("done", ["e", "z"])


async def test_a_failed_step_can_be_given_its_output(app, model):
    model.script = lambda request: Failure(400) if request.last.startswith("4") else f"<{request.last}>"
    failed = await app.run(flow(*FIVE), "m")
    again = await app.rerun(failed, "s4", flow(*FIVE), output="by hand")
    assert (failed.status, again.output, again.usage.model_calls) == ("failed", "<5by hand>", 1)


async def test_a_new_end_step_leaves_nothing_of_the_steps_behind_it(app):
    first = await app.run(flow(*FIVE), "m")
    again = await app.rerun(first, "s5", flow(FIVE[0], {"id": "stop", "type": "end"}, *FIVE[1:]))
    assert (again.state, app.asked) == ({"s1": "<1m>", "stop": "<1m>"}, [])


async def test_what_cannot_be_rerun_is_refused_with_the_cure(app):
    first = await app.run(LOOP, "m")
    with pytest.raises(NotFound, match="Did you mean 'loop'"):
        await app.rerun(first, "loops", LOOP)
    with pytest.raises(NotFound, match=r"such as 'loop\[3\]/s4'"):
        await app.rerun(first, "loop[9]/s4", LOOP)
    with pytest.raises(NotFound, match="no longer in the flow"):
        await app.rerun(first, "loop[3]/s4", flow(text("other", "x")))
    with pytest.raises(BadInput, match="no output of its own"):
        await app.rerun(first, "loop", LOOP, output="x")
    with pytest.raises(BadInput, match="not plain JSON"):
        await app.rerun(first, "s4", LOOP, output=float("nan"))


async def test_attachments_go_along_and_count_as_input(app):
    files = app.studio.part(Files).attach([(b"Dear Sir", "letter.txt")])
    document = flow(llm("read", "{{ files.first.text }}"), text("last", "{{ read }} {{ files.first.name }}"))
    first = await app.run(document, options=RunOptions(files=files))
    again = await app.rerun(first, "last", document)
    assert (again.output, app.asked) == (first.output, [])
    assert app.open(again).given("read")["files"][0]["text"] == "Dear Sir"
