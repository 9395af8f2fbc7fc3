"""A tool loop, a structured step and a router work on every provider, with its preset and without."""

import pytest

from nodes_library.connection import Connection
from nodes_library.models.presets import OTHER, PRESETS, preset_for
from tests.support.harness import flow, harness, text
from tests.support.model_server import Failure, ModelServer, calls, in_turn
from tests.support.providers import SIGNATURE, THOUGHT, provider

pytestmark = pytest.mark.anyio

TUNED = {"temperature": 0.2, "max_tokens": 500}
SUMS = {"id": "sums", "type": "agent", "instructions": "Do sums.", "tools": ["add", "multiply"], "memory": True}
FLOW = flow(
    {**SUMS, **TUNED},
    {
        "id": "grade",
        "type": "llm",
        "fields": [{"name": "total", "type": "number"}, {"name": "ok", "type": "yes/no"}],
        **TUNED,
    },
    {
        "id": "pick",
        "type": "parallel",
        "router": {"by": "model", "pick": "one"},
        "branches": [{"name": name, "steps": [text(name, name + " {{ grade.total }}")]} for name in ("small", "large")],
    },
)


def clever(request):
    if "Do sums." in request.system:
        rounds = {
            0: calls(("add", {"a": 1, "b": 2}), ("add", {"a": 3, "b": 4})),
            2: calls(("multiply", {"a": 3, "b": 7})),
        }
        return rounds.get(len(request.results)) or f"Results: {' '.join(request.results)}"
    if '"total"' in request.system:
        return {"total": 21, "ok": True}
    return {"branch": "large", "intent": "It is over ten."}


@pytest.mark.parametrize("named", [True, False], ids=["preset", "no preset"])
@pytest.mark.parametrize("name", PRESETS)
async def test_everything_works_and_nothing_is_refused_twice(tmp_path, name, named):
    with ModelServer(provider(name, clever)) as server:
        async with harness(tmp_path, server.url, provider=name if named else None) as app:
            first = await app.run(FLOW, "(1 + 2) * (3 + 4)", thread="chat")
            server.requests.clear()
            second = await app.run(FLOW, "Again", thread="chat")
    for result in (first, second):
        assert (result.error, result.output) == (None, "large 21")
        assert result.state["sums"] == "Results: 3 7 21"
        assert result.state["grade"] == {"total": 21, "ok": True}
        assert result.usage.model_dump() == {"model_calls": 5, "input_tokens": 25, "output_tokens": 10}
    assert len(server.requests) == 5


async def test_a_preset_saves_the_refused_requests(tmp_path):
    with ModelServer(provider("deepseek", clever)) as server:
        async with harness(tmp_path, server.url, provider="deepseek") as app:
            await app.run(FLOW, "Go")
    assert len(server.requests) == 5
    assert server.requests[1].messages[2]["reasoning_content"] == THOUGHT
    assert server.requests[0]["max_tokens"] == 500


async def test_gemini_gets_its_own_signature_back(app, server):
    server.script = provider("gemini", clever)
    await app.run(flow(SUMS), "Go")
    first, second = server.requests[1].messages[2]["tool_calls"]
    assert first["extra_content"] == {"google": {"thought_signature": SIGNATURE}}
    assert "extra_content" not in second


@pytest.mark.parametrize("name", ["deepseek", "gemini"])
async def test_a_fallback_takes_over_a_tool_loop_that_another_model_began(app, server, name):
    first = in_turn(calls(("add", {"a": 1, "b": 2}), extra={"reasoning": "Mine."}), Failure(402))
    second = provider(name, lambda request: f"It is {request.last}.")
    server.script = lambda request: (second if request["model"] == "spare" else first)(request)
    result = await app.run(flow({**SUMS, "fallback_model": "spare"}), "Go")
    assert result.output == "It is 3."
    assert "Mine." in str(server.requests[1])
    assert "Mine." not in str(server.requests[2:])


@pytest.mark.parametrize(("preset", "path"), [("openai", "/v1/responses"), (None, "/v1/chat/completions")])
async def test_a_model_name_picks_the_responses_api_only_at_openai(tmp_path, preset, path):
    with ModelServer(provider("openai", lambda request: "Hello there")) as server:
        async with harness(tmp_path, server.url, model="gpt-5-pro", provider=preset) as app:
            assert (await app.run(flow({"id": "a", "type": "llm"}), "Hi")).output == "Hello there"
    assert [request.path for request in server.requests] == [path]


@pytest.mark.parametrize(
    ("refusal", "refused"),
    [
        ("Extra inputs are not permitted: stream_options", lambda request: "stream_options" in request),
        ("Your organization must be verified to stream this model.", lambda request: request["stream"]),
        ("System role not supported", lambda request: request.system),
    ],
)
async def test_other_refusals_are_learned(app, server, refusal, refused):
    server.script = lambda request: Failure(400, refusal) if refused(request) else " ".join(request.text.split())
    document = flow({"id": "a", "type": "llm", "instructions": "Be kind."})
    assert [(await app.run(document, "Hi")).output for _ in range(2)] == ["Be kind. Hi"] * 2
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://api.deepseek.com", "deepseek"),
        (" https://shop.openai.azure.com/openai/v1/", "azure"),
        ("https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "dashscope"),
        ("http://127.0.0.1:11434/v1", "ollama"),
        ("https://api.openai.com.example.org/v1", None),
        ("http://localhost:51234/v1", None),
        ("http://[broken", None),
    ],
)
def test_an_address_gives_its_provider_away(url, name):
    assert preset_for(Connection(name="c", base_url=url)) is PRESETS.get(name, OTHER)
