from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError

from tests.support.harness import flow, text
from tests.support.server import API_KEY
from tests.support.sharing import new_key, publish

pytestmark = pytest.mark.anyio


@asynccontextmanager
async def connected(server, key=API_KEY, **options):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=120) as http,
        Client(streamable_http_client(f"{server.url}/mcp", http_client=http), **options) as client,
    ):
        yield client


async def names(client):
    return [tool.name for tool in (await client.list_tools()).tools]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_flow_is_a_tool_while_it_is_published_and_as_it_was_published(server, mode):
    inputs = [{"name": "size", "type": "choice", "options": ["S", "M"]}]
    document = flow(
        text("a", "{{ input }} {{ inputs.size }}"), name=f"Café {mode}", description="Sizes.", inputs=inputs
    )
    flow_id, name = server.add(document), f"cafe_{mode}"
    async with connected(server, mode=mode) as client:
        assert name not in await names(client)
        link = publish(server, flow_id)
        server.flows().save(flow_id, flow(text("a", "a draft")), 1)
        tool = next(tool for tool in (await client.list_tools()).tools if tool.name == name)
        assert (tool.description, tool.input_schema["required"]) == ("Sizes.", ["input", "inputs"])
        called = await client.call_tool(name, {"input": "tea", "inputs": {"size": "M"}})
        assert (called.is_error, called.content[0].text, called.structured_content["output"]) == (
            False,
            "tea M",
            "tea M",
        )
        for arguments, words in (({"input": "tea"}, "'size'"), ({}, "`input` is missing")):
            refused = await client.call_tool(name, arguments)
            assert (refused.is_error, words in refused.content[0].text) == (True, True)
        server.api.delete(f"/links/{link['id']}")
        with pytest.raises(MCPError, match="no tool"):
            await client.call_tool(name, {"input": "tea"})


async def test_a_key_to_one_flow_sees_one_tool_and_can_reply_to_its_question(server):
    mine = server.add(flow({"id": "who", "type": "ask", "message": "Who?"}, text("a", "Hi {{ who }}"), name="问候"))
    for flow_id in (mine, server.add(flow(text("a", "other"), name="Not mine"))):
        publish(server, flow_id)
    async with connected(server, new_key(server, mine)) as client:
        assert await names(client) == [f"flow_{mine}"]
        with pytest.raises(MCPError, match=r"no tool 'not_mine'\.$"):
            await client.call_tool("not_mine", {"input": ""})
        asked = await client.call_tool(f"flow_{mine}", {"input": ""})
        replied = await client.call_tool(f"flow_{mine}", {"input": "Bo", "thread": asked.structured_content["thread"]})
        assert [asked.content[0].text, replied.content[0].text] == ["Who?", "Hi Bo"]
