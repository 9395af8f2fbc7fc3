"""Real MCP servers, over both transports."""

import asyncio
import socket
import subprocess
import sys
import time

import psutil
import pytest

from nodes_library.errors import FlowloomError
from tests.support.harness import flow, harness
from tests.support.model_server import ModelServer, calls
from tests.support.services import Response
from tests.support.tools import KEY, MCP_COMMAND, add_tool, call, files_holding, problems, refusal, store_secret

pytestmark = pytest.mark.anyio


class HttpServer:
    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.host = f"127.0.0.1:{self.port}"
        self.url = f"http://{self.host}/mcp"

    def start(self):
        self.process = subprocess.Popen([*MCP_COMMAND, str(self.port)])
        while self.process.poll() is None and not psutil.Process(self.process.pid).net_connections():
            time.sleep(0.05)

    def stop(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture(scope="module")
def remote():
    started = HttpServer()
    started.start()
    yield started
    started.stop()


async def ended(pid):
    for _ in range(400):
        if not psutil.pid_exists(pid):
            return True
        await asyncio.sleep(0.05)
    return False


@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_an_agent_uses_a_servers_tool(home, remote, transport):
    def script(request):
        return f"{request.results[0]} threads" if request.results else calls(("loom_count_threads", {"width": "12"}))

    with ModelServer(script) as model:
        async with harness(home, model.url, private_hosts=remote.host) as app:
            way = {"command": MCP_COMMAND} if transport == "stdio" else {"url": remote.url}
            await add_tool(app, kind="mcp", name="loom", **way)
            result = await app.run(flow({"id": "weaver", "type": "agent", "tools": ["loom_count_threads"]}), "12 cm?")
            assert "A width cannot be negative" in await refusal(app, "loom_count_threads", width=-1)
    assert result.output == "120 threads"
    assert model.requests[0]["tools"][0]["function"]["parameters"] == {
        "type": "object",
        "properties": {"width": {"type": "integer"}, "per_cm": {"type": "integer"}},
        "required": ["width"],
    }


async def test_a_child_gets_only_its_own_settings_and_is_reused_then_closed(home, monkeypatch, server):
    monkeypatch.setenv("OPENAI_API_KEY", "ours")
    async with harness(home) as app:
        store_secret(app, "mill", server.url)
        settings = {"environment": {"MODE": "fine"}, "secret_environment": {"MILL_TOKEN": "mill"}}
        await add_tool(app, kind="mcp", name="loom", command=MCP_COMMAND, **settings)
        first, second = await asyncio.gather(call(app, "loom_about"), call(app, "loom_about"))
        stalled = await app.run(flow({"id": "wait", "type": "tool", "tool": "loom_stall", "timeout": 0.1}))
        assert stalled.status == "failed"
        assert first["pid"] == second["pid"] == (await call(app, "loom_about"))["pid"]
    assert (first["environment"]["MODE"], first["environment"]["MILL_TOKEN"]) == ("fine", "[secret]")
    assert not [name for name in first["environment"] if name.startswith(("OPENAI", "FLOWLOOM"))]
    assert await ended(first["pid"])
    assert files_holding(home, KEY) == []
    async with harness(home) as app:
        children = psutil.Process().children()
        assert problems(app, {"id": "t", "type": "tool", "tool": "loom_about"}) == []
        assert psutil.Process().children() == children


async def test_a_child_that_dies_is_started_again(app):
    await add_tool(app, kind="mcp", name="loom", command=MCP_COMMAND)
    assert "stopped before it answered" in await refusal(app, "loom_crash")
    idle = (await call(app, "loom_about"))["pid"]
    psutil.Process(idle).kill()
    assert await ended(idle)
    last = (await call(app, "loom_about"))["pid"]
    await app.studio.toolbox.remove("loom")
    assert await ended(last)


async def test_a_remote_server_gets_its_secret_and_may_restart(home, remote):
    async with harness(home, private_hosts=remote.host) as app:
        store_secret(app, "mill", remote.url)
        await add_tool(app, kind="mcp", name="loom", url=remote.url, connection="mill")
        assert (await call(app, "loom_about"))["headers"]["authorization"] == "Bearer [secret]"
        remote.stop()
        assert "cannot be reached" in await refusal(app, "loom_about")
        remote.start()
        assert await call(app, "loom_count_threads", width=2) == 20


async def test_an_older_server_that_forgets_its_session_gets_a_new_one(app, server):
    sessions = []

    def answer(request):
        message = request.json if request.method == "POST" else {}
        if "id" not in message:
            return Response(status=202 if message else 405)
        if message["method"] == "initialize":
            sessions.append(f"s{len(server.requests)}")
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "old", "version": "1"}}
            result = {"protocolVersion": "2025-06-18", **about}
        elif request.headers["Mcp-Session-Id"] not in sessions:
            return Response(status=404 if request.headers["Mcp-Session-Id"] else 400)
        elif message["method"] == "tools/list":
            result = {"tools": [{"name": "ping", "inputSchema": {"type": "object"}}]}
        else:
            result = {"content": [{"type": "text", "text": '{"pong": 1}'}]}
        return Response(
            {"jsonrpc": "2.0", "id": message["id"], "result": result}, 200, {"Mcp-Session-Id": sessions[-1]}
        )

    server.routes["/mcp"] = answer
    await add_tool(app, kind="mcp", name="old", url=f"{server.url}/mcp")
    sessions.clear()
    assert await call(app, "old_ping") == {"pong": 1}


async def test_a_server_that_cannot_be_used_says_why_and_is_not_saved(app, server, remote):
    server.routes["/locked"] = Response(status=401)
    store_secret(app, "mill", f"{server.url}/other")
    dying = [sys.executable, "-c", "import os; raise SystemExit('Bad token ' + os.environ['TOKEN'])"]
    for settings, message in [
        ({"command": ["no-such-program"]}, "'no-such-program' cannot be run"),
        ({"command": dying, "secret_environment": {"TOKEN": "mill"}}, r"It said: Bad token \[secret\]"),
        ({"command": MCP_COMMAND, "environment": {"API_KEY": "k"}}, "Store it as a secret"),
        ({"url": remote.url}, "FLOWLOOM_PRIVATE_HOSTS"),
        ({"url": f"{server.url}/locked"}, "401. Check the secret"),
        ({"url": f"{server.url}/locked", "connection": "mill"}, "is sent only to"),
        ({"url": f"{server.url}/pages/looms"}, "The MCP server 'loom'"),
    ]:
        with pytest.raises(FlowloomError, match=message):
            await add_tool(app, kind="mcp", name="loom", **settings)
    assert app.studio.toolbox.added() == []
