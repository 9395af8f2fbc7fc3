"""Every door of a server whose runs a worker does, also under overload and while PostgreSQL restarts."""

import json
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from flowloom.documents.collections import Collections
from nodes_library.connection import Connection
from tests.support.harness import flow, harness, llm, text
from tests.support.model_server import Reply
from tests.support.outside import wait_until
from tests.support.sharing import Visitor, events_in, publish
from tests.support.tools import MCP_COMMAND, add_tool
from tests.support.workers import MASTER_KEY, queued_server

pytestmark = pytest.mark.anyio

KEEP = {"id": "keep", "type": "set", "name": "said", "value": "{{ chat.said }}{{ input }}"}


def attachment(content):
    return [{"name": "note.txt", "data": b64encode(content).decode()}]


def complete(server, flow_id, *texts, **more):
    messages = [{"role": ("user", "assistant")[at % 2], "content": each} for at, each in enumerate(texts)]
    return server.api.post(f"{server.url}/v1/chat/completions", json={"model": flow_id, "messages": messages, **more})


def streamed(response):
    assert response.text.endswith("data: [DONE]\n\n"), response.text
    chunks = [json.loads(line[6:]) for line in response.text.splitlines() if line.startswith("data: {")]
    return "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in chunks)


def call_mcp(server, name, message):
    call = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": name, "arguments": {"input": message}},
    }
    accept = {"Accept": "application/json, text/event-stream"}
    return next(events_in(server.api.post(f"{server.url}/mcp", json=call, headers=accept)))["result"]


def plain_streamed_and_stopped(server, outside, echo):
    assert server.run(echo, "one two")["output"] == "one two"
    events = list(events_in(server.api.post(f"/flows/{echo}/runs", json={"input": "one two", "stream": True})))
    assert "".join(event["text"] for event in events if event["type"] == "token") == "one two"
    assert events[-1]["result"]["usage"]["model_calls"] == 1
    assert streamed(complete(server, echo, "one two", stream=True)) == "one two"
    assert call_mcp(server, "echo", "one two")["structuredContent"]["output"] == "one two"
    outside.hang.add("slow")
    run = server.run(echo, "slow", background=True)["run"]
    with server.api.stream("GET", f"/runs/{run}/events") as following:
        wait_until(lambda: outside.seen["slow"])
        assert server.api.post(f"/runs/{run}/stop").json()["status"] == "stopped"
        assert list(events_in(following))[-1]["result"]["status"] == "stopped"
    assert outside.hung_up.wait(30)
    assert server.api.post(f"/runs/{run}/resume").json()["output"] == "slow"


def files_both_ways(server):
    copy = {"id": "copy", "type": "file", "name": "copy.txt", "content": "{{ files.first.text }}!"}
    made = server.run(server.add(flow(copy)), "", files=attachment(b"Dear Ann"))
    assert server.api.get(f"/runs/{made['run']}/files/{made['files'][0]['file']}").text == "Dear Ann!"


def overloaded(server, outside, echo, visitor, database_url):
    remembering, gate = server.add(flow(KEEP, text("all", "{{ chat.said }}"))), outside.gate("busy")
    complete(server, remembering, "a")
    busy = [server.run(echo, "busy", background=True)["run"] for _ in range(4)]
    with psycopg.connect(database_url, autocommit=True) as database:
        count = "SELECT (SELECT count(*) FROM runs), (SELECT count(*) FROM files)"
        stored = database.execute(count).fetchone()
        refused = [
            server.api.post(f"/flows/{echo}/runs", json={"input": "x", **more})
            for more in ({}, {"stream": True}, {"files": attachment(b"new")})
        ]
        refused += [complete(server, remembering, "a", "a", "b"), visitor.send("x")]
        assert {(each.status_code, each.headers.get("retry-after")) for each in refused} == {(429, "2")}
        assert "FLOWLOOM" not in visitor.seen
        assert "Flowloom is busy" in call_mcp(server, "echo", "x")["content"][0]["text"]
        assert database.execute(count).fetchone() == stored
    gate.set()
    assert {server.api.get(f"/runs/{run}?wait=true").json()["output"] for run in busy} == {"busy"}
    assert complete(server, remembering, "a", "a", "b").json()["choices"][0]["message"]["content"] == "ab"


def through_a_restart_of_postgres(server, outside, echo, postgres):
    paying = server.add(flow(outside.post("pay", "pay {{ input }}"), KEEP, text("all", "{{ chat.said }}")))
    usual, words, gate = outside.script, [f"{number} " for number in range(20)], outside.gate("pay 1")
    outside.script = lambda request: Reply(words, pause=0.04) if "messages" in request else usual(request)
    with ThreadPoolExecutor() as callers:
        first = callers.submit(server.run, paying, "1", thread="t")
        wait_until(lambda: outside.seen["pay 1"])
        second = server.run(paying, "2", thread="t", background=True)["run"]
        asked = len(outside.requests)
        story = callers.submit(complete, server, echo, "story", stream=True)
        wait_until(lambda: len(outside.requests) > asked)
        postgres.stop()
        gate.set()
        refused = server.api.post(f"/flows/{echo}/runs", json={"input": "x"})
        postgres.start()
        assert refused.status_code == 503 and "Check that PostgreSQL is running" in refused.text
        assert first.result()["output"] == "1" and streamed(story.result()) == "".join(words)
    assert server.api.get(f"/runs/{second}?wait=true").json()["output"] == "12"
    assert (outside.seen["pay 1"], outside.seen["pay 2"]) == (1, 1)


async def test_the_api_over_the_queue(tmp_path, outside, postgres, postgres_url):
    with queued_server(tmp_path, postgres_url, outside, FLOWLOOM_MAX_RUNS="4") as server:
        echo = server.add(flow(llm("a", "{{ input }}"), name="Echo"))
        visitor = Visitor(publish(server, echo))
        assert "Hello" in visitor.say("Hello")
        async with harness(tmp_path / "another server", database_url=postgres_url, secret_key=MASTER_KEY) as app:
            app.studio.connections.save(Connection(name="late", base_url=outside.url, key="late-key", model="m"))
            request = {"method": "POST", "url": outside.url, "json": {"note": "rung"}}
            await add_tool(app, kind="http", name="ring", description="Rings.", request=request)
            steps = llm("a", "late", connection="late"), {"id": "b", "type": "tool", "tool": "ring"}
            late = app.studio.flows.create(flow(*steps)).id
        plain_streamed_and_stopped(server, outside, echo)
        files_both_ways(server)
        overloaded(server, outside, echo, visitor, postgres_url)
        wait_until(lambda: server.api.post(f"/flows/{late}/runs", json={"input": ""}).is_success)
        assert outside.seen["rung"] == 1 and outside.requests[-2].headers["authorization"] == "Bearer late-key"
        through_a_restart_of_postgres(server, outside, echo, postgres)


async def test_a_worker_searches_documents_and_calls_mcp_tools_added_elsewhere(tmp_path, outside, postgres_url):
    with queued_server(tmp_path, postgres_url, outside) as server:
        async with harness(tmp_path / "another server", database_url=postgres_url, secret_key=MASTER_KEY) as app:
            await add_tool(app, kind="mcp", name="loom", command=MCP_COMMAND)
            await (library := app.studio.part(Collections)).create("Notes")
            await library.add("Notes", b"The warp is linen.", "warp.txt")
            find = {"id": "find", "type": "search", "collection": "Notes"}
            count = {"id": "count", "type": "tool", "tool": "loom_count_threads", "arguments": {"width": 12}}
            both = app.studio.flows.create(flow(find, count, text("all", "{{ find.first.text }} {{ count }}"))).id
        wait_until(lambda: server.api.post(f"/flows/{both}/runs", json={"input": ""}).is_success)
        assert server.run(both, "warp")["output"] == "The warp is linen. 120"
