"""A step with `fields` gives exactly those fields, in their types, or fails."""

import json

import pytest

from nodes_library.models.fields import AnswerField, Misfit, field_problems, read_answer
from tests.support.harness import flow
from tests.support.model_server import Failure, Reply, calls, in_turn

pytestmark = pytest.mark.anyio

FIELDS = [
    {"name": "title", "description": "A short title"},
    {"name": "count", "type": "Number"},
    {"name": "done", "type": "boolean"},
    {"name": "grade", "type": "choice", "options": ["pass", "fail"]},
    {"name": "tags", "type": "list"},
    {"name": "parts", "type": "list_of_objects", "fields": [{"name": "名字", "type": "text"}]},
]
GOOD = {"title": "T", "count": 2.5, "done": False, "grade": "pass", "tags": ["a"], "parts": [{"名字": "甲"}]}
FLOW = flow({"id": "ask", "type": "llm", "fields": FIELDS})


def read(text):
    return read_answer(text, [AnswerField.model_validate(field) for field in FIELDS])


def way(request):
    return request.get("tool_choice") or request.get("response_format", {}).get("type")


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(GOOD),
        f"Here {{it}} is:\n```json\n{json.dumps(GOOD)}\n```\nAnything else? {{}}",
        json.dumps({**GOOD, "count": "2.5", "done": "No", "grade": " PASS", "more": 1}),
        json.dumps({name.title(): value for name, value in GOOD.items()}),
    ],
)
def test_plain_spellings_are_read(text):
    assert read(text) == GOOD


@pytest.mark.parametrize(
    "change",
    [
        {"title": None},
        {"title": ["T"]},
        {"count": "1,234"},
        {"count": True},
        {"count": "1e999999"},
        {"done": "maybe"},
        {"grade": "passable"},
        {"tags": "a, b"},
        {"parts": [{}]},
        {"parts": ["甲"]},
    ],
)
def test_a_value_that_does_not_fit_is_never_guessed(change):
    with pytest.raises(Misfit):
        read(json.dumps(GOOD | change))


@pytest.mark.parametrize("text", ["", "No.", "{" * 100_000, '{"a":' * 100_000, json.dumps(GOOD)[:-5]])
def test_junk_is_a_misfit(text):
    with pytest.raises(Misfit):
        read(text)


def test_half_made_fields_are_problems():
    given = [{"name": "a", "type": "choice"}, {"name": "a", "type": "objects"}, {"name": ""}]
    problems = " ".join(field_problems([AnswerField.model_validate(field) for field in given]))
    assert all(words in problems for words in ("called 'a'", "no name", "no options", "no fields"))


async def test_the_model_gets_the_schema_and_the_descriptions(app, server):
    server.script = lambda request: GOOD
    assert (await app.run(FLOW, "Hi")).output == GOOD
    (request,) = server.requests
    assert request.schema["properties"]["grade"] == {"type": "string", "enum": ["pass", "fail"]}
    assert "A short title" in request.system
    assert request.last == "Hi"


async def test_the_ladder_is_climbed_once(app, server):
    server.script = lambda request: Failure(400, "No.") if way(request) else GOOD
    results = [await app.run(FLOW, "Hi") for _ in range(2)]
    assert [(result.output, result.usage.model_calls) for result in results] == [(GOOD, 1)] * 2
    assert list(map(way, server.requests)) == ["json_schema", "required", "json_object", None, None]


async def test_a_schema_that_is_silently_ignored_is_given_up(app, server):
    server.script = lambda request: "Sure!" if way(request) == "json_schema" else GOOD
    assert [(await app.run(FLOW, "Hi")).output for _ in range(2)] == [GOOD] * 2
    assert list(map(way, server.requests)) == ["json_schema", "required", "required"]


async def test_a_request_refused_in_every_way_teaches_nothing(app, server):
    server.script = in_turn(*[Failure(400, "Not today.")] * 4, GOOD)
    assert "Not today." in (await app.run(FLOW, "Hi")).error
    await app.run(FLOW, "Hi")
    assert way(server.requests[-1]) == "json_schema"


async def test_the_model_is_told_what_did_not_fit(app, server):
    server.script = in_turn(GOOD | {"grade": "so-so"}, GOOD)
    result = await app.run(FLOW, "Hi")
    assert (result.output, result.usage.model_calls) == (GOOD, 2)
    assert "so-so" in server.requests[1].last


async def test_three_misfits_fail_the_step(app, server):
    server.script = lambda request: {"title": "T"}
    assert '"count" is missing' in (await app.run(FLOW, "Hi")).error
    assert len(server.requests) == 3


async def test_a_cut_off_object_names_the_cap(app, server):
    server.script = lambda request: Reply('{"title": "T', finish="length")
    result = await app.run(flow({"id": "ask", "type": "llm", "fields": FIELDS, "max_tokens": 5}), "Hi")
    assert "(max_tokens), now 5" in result.error


@pytest.mark.parametrize(("ending", "model_calls"), [([{"total": 3}], 2), (["It is three.", {"total": 3}], 3)])
async def test_an_agent_gives_fields_after_its_tools(app, server, ending, model_calls):
    server.script = in_turn(calls(("add", {"a": 1, "b": 2})), *ending)
    agent = {"id": "a", "type": "agent", "tools": ["add"], "fields": [{"name": "total", "type": "number"}]}
    result = await app.run(flow(agent), "1 + 2")
    assert (result.output, result.usage.model_calls) == ({"total": 3}, model_calls)
    assert all(request.tools or not request.results for request in server.requests)
