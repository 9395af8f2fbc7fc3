"""Work with outside effects that is cut off is not repeated without a person."""

import sys

import pytest

from nodes_library.plugins import installed_tools
from tests.support.harness import flow, harness, text
from tests.support.model_server import HANG_UP, Failure, calls
from tests.support.tools import add_tool

pytestmark = pytest.mark.anyio


@pytest.fixture
async def app(home, outside):
    async with harness(home, outside.url, private_hosts="127.0.0.1") as opened:
        yield opened


async def cut_off(app, outside, begin, note="pay"):
    """Stop a run while its call is in flight, and resume it."""
    times = outside.seen[note] + 1
    outside.hang.add(note)
    run_id = await begin()
    await outside.reached(note, times)
    await app.studio.runs.stop(run_id)
    return await app.resume(await app.studio.runs.wait(run_id))


async def add_pay_tool(app, outside):
    request = {"method": "POST", "url": outside.url, "json": {"note": "{{ note }}"}}
    await add_tool(app, kind="http", name="pay", description="Pays.", parameters=[{"name": "note"}], request=request)


@pytest.mark.parametrize(
    ("answer", "status", "output", "sent"),
    [
        ({}, "done", {"sent": "pay"}, 2),
        ({"approved": False}, "rejected", None, 1),
        ({"value": "It went through."}, "done", "It went through.", 1),
    ],
)
async def test_a_person_repeats_it_ends_the_run_or_goes_on_without_it(app, outside, answer, status, output, sent):
    document = flow(outside.post("pay", retries=2, fallback="wrong"), text("t", "{{ pay }}"))
    doubt = await cut_off(app, outside, lambda: app.start(document))
    [question] = doubt.waiting
    assert (question.kind, question.step) == ("cut_off", "pay")
    assert f"sending a POST request to 127.0.0.1:{outside.server_port}, so" in question.message
    assert (await app.resume(doubt)).waiting == [question] and outside.seen["pay"] == 1
    result = await app.answer(doubt, **answer)
    assert (result.status, result.output, outside.seen["pay"]) == (status, output, sent)


async def test_an_approval_covers_one_more_try_even_after_a_refused_one(app, outside):
    doubt = await cut_off(app, outside, lambda: app.start(flow(outside.post("pay"))))
    usual, outside.script = outside.script, lambda request: Failure(503)
    assert "503" in (await app.answer(doubt)).error
    outside.script = usual

    async def resume():
        await app.studio.runs.resume(doubt.run)
        return doubt.run

    again = await cut_off(app, outside, resume)
    assert again.status == "waiting" and again.waiting[0].id != doubt.waiting[0].id and outside.seen["pay"] == 2


async def test_a_call_that_breaks_off_is_not_retried_without_asking(app, outside):
    outside.script = lambda request: HANG_UP
    result = await app.run(flow(outside.post("pay", retries=2)))
    assert (result.status, len(outside.requests)) == ("waiting", 1)


async def test_a_step_marked_safe_is_repeated_without_asking(app, outside):
    result = await cut_off(app, outside, lambda: app.start(flow(outside.post("pay", safe_to_repeat=True))))
    assert (result.status, outside.seen["pay"]) == ("done", 2)


async def test_a_time_limit_with_retries_asks_too(app, outside):
    await app.run(flow(outside.post("warm")))
    outside.hang.add("pay")
    result = await app.run(flow(outside.post("pay", timeout=0.5, retries=1)))
    assert result.status == "waiting" and outside.seen["pay"] <= 1


async def test_an_agent_asks_about_the_call_that_was_cut_off_and_keeps_its_others(app, outside):
    await add_pay_tool(app, outside)
    usual = outside.script

    def script(request):
        if "note" in request:
            return usual(request)
        done = request.results
        return " ".join(done) if len(done) == 2 else calls(("pay", {"note": "pay" if done else "deposit"}))

    outside.script = script
    doubt = await cut_off(app, outside, lambda: app.start(flow({"id": "a", "type": "agent", "tools": ["pay"]}), "Go"))
    assert 'using pay with {"note": "pay"}' in doubt.waiting[0].message
    assert (await app.answer(doubt)).output == '{"sent": "deposit"} {"sent": "pay"}'
    assert outside.seen == {"deposit": 1, "pay": 2}


async def test_it_holds_for_one_item_of_a_map_inside_another_flow(app, outside):
    await add_pay_tool(app, outside)
    pay = {"id": "pay", "type": "tool", "tool": "pay", "arguments": {"note": "{{ item }}"}}
    inner = app.studio.flows.create(flow({"id": "each", "type": "for_each", "concurrency": 1, "steps": [pay]}))
    document = flow({"id": "inner", "type": "flow", "flow": inner.id})
    doubt = await cut_off(app, outside, lambda: app.start(document, "before\npay"))
    assert (await app.answer(doubt, value="paid")).output == [{"sent": "before"}, "paid"]
    assert outside.seen == {"before": 1, "pay": 1}


MCP = """
from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("notes", log_level="CRITICAL")
server.tool("look", annotations=ToolAnnotations(read_only_hint=True))(lambda: "seen")
server.tool("write")(lambda: "written")
server.run()
"""
OPENAPI = """
openapi: 3.0.0
servers: [{url: "https://example.com"}]
paths: {/notes: {get: {operationId: list}, delete: {operationId: clear}}}
"""


async def test_which_tools_count_as_changing_something(app, outside):
    await add_pay_tool(app, outside)
    await add_tool(app, kind="http", name="get", description="Gets.", request={"url": outside.url})
    await add_tool(app, kind="code", name="sum", description="Sums.", source="1 + 1")
    await add_tool(app, kind="openapi", name="api", document=OPENAPI)
    await add_tool(app, kind="mcp", name="mcp", command=[sys.executable, "-c", MCP])
    tools = app.studio.toolbox.tools
    assert tools.keys() - installed_tools().keys() >= {"get", "sum", "api_list", "mcp_look"}
    assert {name for name, tool in tools.items() if not tool.safe_to_repeat} == {
        *("create_order", "pay_order", "confirm_delivery", "create_refund", "pay", "api_clear", "mcp_write")
    }
