"""A failed request is retried when that can help, and otherwise says what to do. It never shows the key."""

import asyncio
import json
from dataclasses import asdict

import pytest

from nodes_library.connection import Connection
from nodes_library.errors import StepError
from nodes_library.models import chat_model, endpoint
from nodes_library.models.client import Models
from tests.support.harness import flow, harness
from tests.support.model_server import Events, Failure, ModelServer, Reply, chunk, in_turn

pytestmark = pytest.mark.anyio

KEY = "sk-marker-0123456789abcdef"


def asking(**settings):
    return flow({"id": "ask", "type": "llm", **settings})


@pytest.fixture
async def models():
    models = Models()
    yield models
    await models.aclose()


@pytest.mark.parametrize(
    ("answer", "cure", "requests"),
    [
        (Failure(401, "Incorrect API key provided"), "Enter a valid key", 1),
        (Failure(400, "Please pass a valid API key"), "Enter a valid key", 1),
        (Failure(402, "Insufficient Balance"), "Add credit", 1),
        (Failure(429, "You exceeded your current quota.", "insufficient_quota"), "Add credit", 1),
        (Failure(400, "Your credit balance is too low"), "Add credit", 1),
        (Failure(403, "Not in your region"), "Check the key's permissions", 1),
        (Failure(404, "The model `scripted` does not exist", "model_not_found"), "no model called 'scripted'", 1),
        (Failure(400, "Model Not Exist"), "no model called 'scripted'", 1),
        (Failure(404, "Not Found"), "most end in /v1", 1),
        (Failure(400, "This model's maximum context length is 8192 tokens."), "too long for 'scripted'", 1),
        (Failure(400, "temperature: must be at most 1"), "must be at most 1", 1),
        (Failure(429, "Slow down"), "Try again later", 6),
        (Failure(429, "Slow down", headers={"Retry-After": "3600"}), "3600 seconds", 1),
        (Failure(503, "Overloaded"), "fault of its own", 3),
        (Events("<html>Welcome</html>", "text/html"), "not a chat model's answer", 1),
        (Events('{"status": "ok"}', "application/json"), "not a chat model's answer", 1),
        (Events('{"error": {"code": 402, "message": "Pay"}}', "application/json"), "Add credit", 1),
        (Events([chunk({"content": "Half"}), {"error": {"code": 502, "message": "Lost"}}]), "Lost", 3),
        (Events([chunk({"content": "Half"})]), "broke off", 3),
        (Reply("", finish="length"), "cut off", 1),
        (Reply("<think>So far", finish="length"), "cut off", 1),
        (Reply("Half", finish="content_filter"), "declined", 1),
        (Reply("", extra={"refusal": "I cannot."}), "I cannot.", 1),
    ],
)
async def test_a_final_error_names_the_step_and_the_cure(app, server, answer, cure, requests):
    server.script = lambda request: answer
    result = await app.run(asking(temperature=1.5), "Hi")
    assert result.status == "failed"
    assert "'ask'" in result.error
    assert cure in result.error
    assert len(server.requests) == requests


@pytest.mark.parametrize(
    ("refusal", "pause"),
    [
        (Failure(429, headers={"Retry-After": "7"}), 7),
        (Failure(429, headers={"Retry-After": "7", "retry-after-ms": "6500"}), 6.5),
        (Failure(429, "Quota exceeded. Please retry in 12.5s."), 12.5),
        (Failure(503, headers={"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}), 0),
        (Failure(429, "Allocated quota exceeded", "insufficient_quota", {"Retry-After": "2"}), 2),
    ],
)
async def test_a_rate_limit_is_waited_out_as_asked(app, server, monkeypatch, refusal, pause):
    pauses = []

    async def sleep(seconds):
        pauses.append(seconds)

    monkeypatch.setattr(chat_model, "sleep", sleep)
    server.script = in_turn(refusal, "Done")
    result = await app.run(asking(), "Hi")
    assert (result.output, result.usage.model_calls, pauses) == ("Done", 1, [pause])


async def test_an_answer_that_broke_off_is_not_mixed_into_the_next(app, server):
    server.script = in_turn(Events([chunk({"content": "Half "})]), "Whole")
    assert (await app.run(asking(), "Hi")).output == "Whole"


async def test_a_dead_endpoint_is_named(tmp_path):
    with ModelServer() as gone:
        pass
    async with harness(tmp_path, gone.url) as app:
        assert f"Could not reach 127.0.0.1:{gone.server_port}" in (await app.run(asking(), "Hi")).error


async def test_a_silent_model_times_out(app, server, monkeypatch):
    monkeypatch.setattr(endpoint, "SILENCE_SECONDS", 0.05)
    server.script = lambda request: Reply("Late", delay=30)
    assert "took too long" in (await app.run(asking(), "Hi")).error


async def test_the_fallback_model_answers_when_the_first_fails(app, server):
    server.script = lambda request: "Spare here" if request["model"] == "spare" else Failure(402)
    result = await app.run(asking(fallback_model="spare"), "Hi")
    assert result.output == "Spare here"
    assert "no credit" in app.entries(result)["ask", ""].detail["first_model_failed"]


async def test_both_failures_are_told_when_the_fallback_fails_too(app, server):
    server.script = in_turn(Failure(402), Failure(404, "No such model"))
    error = (await app.run(asking(fallback_model="spare"), "Hi")).error
    assert "no credit" in error
    assert "no model called 'spare'" in error


@pytest.mark.parametrize("echoed", [KEY, f"'Bearer {KEY}'", KEY[:14], f"{KEY[:5]}******{KEY[-4:]}", "x" * 380 + KEY])
async def test_an_echoed_key_is_hidden(tmp_path, server, echoed):
    server.script = lambda request: Failure(401, f"Bad key {echoed}")
    async with harness(tmp_path, server.url, key=KEY) as app:
        result = await app.run(asking(), "Hi")
        kept = json.dumps([result.error, *map(asdict, app.entries(result).values())])
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert "[key]" in result.error
    assert KEY[:5] not in kept


async def test_nothing_comes_from_the_environment(models, server, monkeypatch):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    with ModelServer() as other:
        for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE", "OPENAI_PROXY"):
            monkeypatch.setenv(name, other.url)
        await models.test(Connection(name="local", base_url=server.url, model="m"))
    assert not other.sockets
    assert "authorization" not in server.requests[0].headers
    assert KEY not in str(server.requests[0].headers)


async def test_a_redirect_is_not_followed(app, server):
    with ModelServer() as other:
        server.script = lambda request: Failure(307, headers={"Location": f"{other.url}/chat/completions"})
        assert f"redirects to {other.url}" in (await app.run(asking(), "Hi")).error
    assert not other.sockets


@pytest.mark.parametrize("slow", [Reply("Late", delay=30), Reply("one two three " * 100, pause=0.1)])
async def test_stop_closes_the_request_and_the_chat_goes_on(app, server, slow):
    server.script = in_turn(slow, "Next")
    run = await app.start(asking(), "Hi", thread="chat")
    while not server.requests:  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    await app.studio.runs.stop(run)
    assert (await app.studio.runs.wait(run)).status == "stopped"
    assert await asyncio.to_thread(server.hung_up.wait, 10)
    assert (await app.run(asking(), "Again", thread="chat")).output == "Next"


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions", " "])
async def test_the_test_button_takes_an_address_and_key_as_pasted(models, server, ending):
    assert "scripted answered" in await models.test(Connection(name="c", base_url=server.url + ending, key=f" {KEY}\n"))
    assert server.requests[0].path == "/v1/chat/completions"
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("settings", "cure"),
    [
        ({"base_url": "localhost:11434"}, "not a web address"),
        ({"key": "sk-密钥"}, "Copy it again"),
        ({"model": ""}, "names no model.*It offers a, b"),
    ],
)
async def test_the_test_button_says_what_to_mend(models, server, settings, cure):
    server.models = ("b", "a")
    with pytest.raises(StepError, match=cure):
        await models.test(Connection(**{"name": "c", "base_url": server.url, "model": "m", **settings}))


async def test_models_are_suggested_where_the_list_means_something(models, server):
    server.models = ("models/b", "a")
    assert await models.suggest(Connection(name="c", base_url=server.url)) == ["a", "b"]
    assert await models.suggest(Connection(name="c", base_url=server.url, preset="azure")) == []
    assert await models.suggest(Connection(name="c", base_url="")) == []
