"""Short ways to call tools and store secrets in tests."""

import sys
from pathlib import Path

from nodes_library.connection import Connection
from tests.support.harness import flow

KEY = "marker-key/7f3a+91"
MCP_COMMAND = [sys.executable, "-P", str(Path(__file__).with_name("mcp_server.py"))]


async def attempt(app, tool, /, **arguments):
    return await app.run(flow({"id": "call", "type": "tool", "tool": tool, "arguments": arguments}))


async def call(app, tool, /, **arguments):
    result = await attempt(app, tool, **arguments)
    assert result.status == "done", result.error
    return result.output


async def refusal(app, tool, /, **arguments):
    result = await attempt(app, tool, **arguments)
    assert result.status == "failed", result.output
    return result.error


async def add_tool(app, replacing=None, **definition):
    return await app.studio.toolbox.save(definition, app.studio.services, replacing)


def store_secret(app, name, base_url, key=KEY, **settings):
    app.studio.connections.save(Connection(name=name, kind="secret", base_url=base_url, key=key, **settings))


def problems(app, step):
    return [problem.message for problem in app.studio.flows.problems(flow(step))]


def files_holding(folder, text):
    return [path.name for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]
