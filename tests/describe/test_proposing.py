import asyncio
import json

import pytest

from builder.diff import Diff
from builder.edits import SetSetting
from builder.flow_file import read_flow, write_yaml
from flowloom.describe import prompt
from flowloom.describe.proposal import Progress
from flowloom.editing import Editor
from flowloom.flows import Conflict
from flowloom.versions import Versions
from nodes_library.connection import Connection
from nodes_library.errors import FlowloomError
from nodes_library.plugins import node_types
from tests.support.commands import command
from tests.support.harness import flow, group, llm, text
from tests.support.model_server import Failure, Reply, in_turn
from tests.support.server import model_settings

pytestmark = pytest.mark.anyio

GOOD = flow(text("greet", "Hello {{ input }}"))
FENCES = flow(text("greet", "Answer like this:\n```\nHello\n```\nThanks."))
TELEPORT = {"id": "jump", "type": "teleport", "to": "{{ a }}"}


def fenced(document):
    return f"Here it is:\n```yaml\n{write_yaml(document)}```\nEnjoy!"


@pytest.mark.parametrize(
    "answer",
    [
        fenced(FENCES),
        write_yaml(FENCES),
        json.dumps(FENCES),
        f"Sure:\n{write_yaml(FENCES)}",
        fenced(FENCES).replace("flowloom: 1\n", ""),
        fenced(FENCES).replace("\n", "\r\n"),
        f"<think>steps: no</think>{fenced(FENCES)}\nRun it:\n```sh\nflowloom run\n```",
    ],
)
async def test_a_flow_is_read_however_the_model_wraps_it(app, describer, model, answer):
    model.script = in_turn(answer)
    proposal = await describer.propose("Greet people")
    assert (proposal.document, proposal.problems, proposal.answers) == (FENCES, [], 1)
    assert app.studio.flows.search() == []


async def test_problems_go_back_to_the_model_until_the_flow_is_sound(app, describer, model):
    model.script = in_turn("steps: [", fenced(flow(text("greet", "Hello {{ inpt }}"))), fenced(GOOD))
    proposal = await describer.propose("Greet {{ people }}")
    first, second, third = model.requests
    assert "Greet {{ people }}" in first.user
    assert "not valid YAML" in second.user
    assert "Line 6, step 'greet': It reads 'inpt'" in third.user
    assert [message["role"] for message in third.messages] == ["system", "user", "assistant", "user"]
    assert (proposal.answers, proposal.tokens) == (3, 21)
    assert (await app.run(proposal.document, "Ada")).output == "Hello Ada"


@pytest.mark.parametrize("later", [fenced(flow(text("a", "{{ x }} {{ y }}"))), "No idea.", Failure(401)])
async def test_when_repairs_fail_the_best_answer_is_offered_with_its_problems(describer, model, later):
    model.script = in_turn(fenced(best := flow(text("a", "{{ x }}"))), later)
    proposal = await describer.propose("Anything")
    assert (proposal.document, len(proposal.problems)) == (best, 1)
    assert len(model.requests) <= 4


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ("I like trains.", "no usable flow in 4 tries"),
        (fenced(flow(text("a", "x"), text("a", "y"))), "Two steps are named 'a'"),
        (Reply(write_yaml(GOOD), finish="length"), "cut off"),
        (Failure(401, "Wrong key test-key"), "key"),
    ],
)
async def test_with_no_usable_answer_it_says_why(describer, model, answer, said):
    model.script = in_turn(answer)
    with pytest.raises(FlowloomError, match=said) as raised:
        await describer.propose("Anything")
    assert "test-key" not in str(raised.value)


@pytest.mark.parametrize(
    ("words", "base", "said"),
    [(" ", None, "Say what"), ("x" * 20_001, None, "20,000"), ("More", flow(text("a", "x" * 100_000)), "100,000")],
    ids=["empty", "long request", "long flow"],
)
async def test_a_request_that_cannot_work_never_reaches_the_model(describer, model, words, base, said):
    with pytest.raises(FlowloomError, match=said):
        await describer.propose(words, base)
    assert model.requests == []


async def test_the_prompt_has_every_node_type_tool_and_secret_but_no_key(app, describer, model):
    studio = app.studio
    tool = {"kind": "code", "name": "dice", "description": "Rolls a die.", "source": "4"}
    await studio.toolbox.save(tool, studio.services)
    studio.connections.save(Connection(name="crm", kind="secret", base_url="https://crm.example", key="hush-hush"))
    model.script = in_turn(fenced(GOOD))
    await describer.propose("Anything")
    told = model.requests[0].system
    for name, node in node_types().items():
        assert f"## {name}\n" in told
        assert all(f"- {field.alias or key} (" in told for key, field in node.model_fields.items())
    assert all(part in told for part in ("dice(): Rolls a die.", "get_weather(city, days?)", "crm: for https://crm"))
    assert "hush-hush" not in told
    assert studio.flows.problems(read_flow(prompt.EXAMPLE)) == []


async def test_keys_typed_into_the_flow_are_kept_from_the_model_and_stay_in_the_flow(describer, model):
    url = "https://api.example/v1?api_key=first-1234&lang=en&token=second-5678"
    call = {"id": "call", "type": "http", "url": url, "headers": {"Cookie": "third-9012"}}
    model.script = lambda request: request.user.replace("lang=en", "lang=fr")
    proposal = await describer.propose("In French", flow(call))
    assert proposal.document == flow({**call, "url": url.replace("lang=en", "lang=fr")})
    assert not any(key in model.requests[0].text for key in ("first-1234", "second-5678", "third-9012"))


async def test_a_flow_with_settings_of_the_wrong_kind_is_still_offered(describer, model):
    steps = [
        {"id": "a", "type": "agent", "tools": [{"name": "add"}], "connection": ["x"], "fields": 3},
        {"id": "b", "type": ["tool"], "tool": {"name": "add"}},
        {"id": "c", "type": "parallel", "router": "model", "branches": [{"name": ["x"]}]},
        {"id": "d", "type": "flow", "flow": {"name": "x"}},
        {"id": "e", "type": "http", "url": ["x"], "headers": "y"},
    ]
    model.script = in_turn(fenced(faulty := flow(*steps, constants=[1], inputs="city")))
    proposal = await describer.propose("Anything", flow(llm("a", "Hi")))
    assert (proposal.document, {each.step for each in proposal.problems}) == (faulty, {None, *"abcde"})
    assert list(Diff(proposal.base, proposal.document).marks) == list("abcde")


async def test_unknown_steps_and_settings_survive_and_are_not_for_the_model_to_repair(describer, model):
    def routed(*steps, **branch):
        return {"id": "g", "type": "parallel", "branches": [{"name": "x", "steps": list(steps), **branch}]}

    inputs = [{"name": "city", "default": "Oslo"}]
    base = flow(text("a", "1") | {"colour": "red"}, routed(TELEPORT, weight=2), owner="me")
    base["inputs"] = [inputs[0] | {"hint": "A city"}]
    model.script = in_turn(fenced(flow(text("first", "1"), routed(), llm("new", "Hi"), inputs=inputs)))
    proposal = await describer.propose("Add a model step", base)
    expected = [text("first", "1") | {"colour": "red"}, routed(TELEPORT, weight=2), llm("new", "Hi")]
    assert proposal.document == {**base, "steps": expected}
    assert (len(proposal.put_back), len(model.requests)) == (5, 1)


async def test_an_unknown_part_goes_when_the_request_names_it_and_a_misspelt_one_can_be_put_right(describer, model):
    base = flow({"id": "a", "type": "llm", "promt": "Hi"}, TELEPORT)
    model.script = in_turn(fenced(wanted := flow(llm("a", "Hi"))))
    assert (await describer.propose("删除jump, and fix the rest", base)).document == wanted
    model.script = in_turn(fenced(flow(llm("a", "Hi"), text("jump", "A guess"))))
    assert (await describer.propose("Fix it", base)).document == flow(llm("a", "Hi"), TELEPORT)


async def test_accepting_is_one_edit_that_keeps_a_version_and_newer_work(app, describer, model):
    flows = app.studio.flows
    editor = Editor(flows, flows.create(flow(text("a", "1"), text("b", "2"))).id)
    model.script = in_turn(fenced(flow(text("a", "one"), text("b", "2"), group("g", x=[]))))
    proposal = await describer.propose("Spell it", editor.document)
    other = Editor(flows, editor.flow.id)
    other.apply(SetSetting(step="b", path="text", value="newer"))
    describer.accept(editor, proposal)
    assert editor.document == flow(text("a", "one"), text("b", "newer"), group("g", x=[]))
    assert app.studio.part(Versions).document(editor.flow.id, 2) == other.document
    editor.undo()
    assert editor.document == other.document

    editor.apply(SetSetting(step="a", path="text", value="clash"))
    with pytest.raises(Conflict):
        describer.accept(editor, proposal)
    assert editor.document == flow(text("a", "clash"), text("b", "newer"))


async def test_stopping_hangs_up_on_the_model(describer, model):
    model.script = in_turn(Reply(["steps", ":", " []"], pause=0.2))
    task = await describer.start("Anything", None, progress := Progress())
    async with asyncio.timeout(30):
        while not progress.pieces:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    await describer.cancel(task)
    assert await asyncio.to_thread(model.hung_up.wait, 30)


def test_the_command_prints_only_the_flow_and_fails_while_it_has_problems(model, tmp_path):
    (tmp_path / "mine.yaml").write_text(write_yaml(GOOD))
    wanted = flow(*GOOD["steps"], {"id": "send", "type": "http", "url": "https://hooks.example/new"})
    model.script = in_turn(fenced(wanted), fenced(flow(text("a", "{{ x }}"))))
    done = command("describe", "Send it", "--flow", "mine.yaml", **model_settings(model.url))
    assert (done.exit_code, read_flow(done.stdout), done.stderr) == (0, wanted, "Calls hooks.example: send\n")
    assert "Hello {{ input }}" in model.requests[0].user
    faulty = command("describe", "Anything", **model_settings(model.url))
    assert (faulty.exit_code, faulty.stderr[:17]) == (2, "Line 6, step 'a':")
    unconnected = command("describe", "Anything")
    assert (unconnected.exit_code, "flowloom model use" in unconnected.stderr) == (2, True)
