"""Adding, replacing and removing HTTP, code and flow tools, and those that packages bring."""

import json
import os
import subprocess
import sys

import pytest

from nodes_library.errors import FlowloomError
from nodes_library.tools.custom.definition import member_names
from nodes_library.tools.tool import check_name
from tests.support.harness import flow, harness, text
from tests.support.tools import KEY, add_tool, call, problems, refusal, store_secret

pytestmark = pytest.mark.anyio

VAT = {
    "kind": "code",
    "name": "with_tax",
    "description": "Add tax.",
    "parameters": [{"name": "price", "type": "number"}, {"name": "rate", "type": "number", "required": False}],
    "source": "price * (100 + (rate or 20)) / 100",
}


async def test_a_code_tool_survives_a_restart_and_can_be_renamed_and_removed(app, home):
    await add_tool(app, **VAT)
    assert "'price' is 'ten', but it should be a number" in await refusal(app, "with_tax", price="ten")
    async with harness(home) as again:
        assert await call(again, "with_tax", price="10") == 12
    await add_tool(app, "with_tax", **VAT | {"name": "gross"})
    assert [added.name for added in app.studio.toolbox.added()] == ["gross"]
    await app.studio.toolbox.remove("gross")
    assert "no tool named 'gross'" in problems(app, {"id": "t", "type": "tool", "tool": "gross"})[0]


async def test_an_http_tool_sends_its_parameters_and_secret(app, server):
    server.routes["*"] = lambda request: [request.target, request.json]
    store_secret(app, "crm", server.url)
    request = {"method": "POST", "url": server.url + "/{{ who }}", "json": {"n": "{{ n }}"}, "connection": "crm"}
    parameters = [{"name": "who"}, {"name": "n", "type": "number"}]
    added = await add_tool(app, kind="http", name="note", description="Note.", parameters=parameters, request=request)
    assert await call(app, "note", who="a/b", n="2") == ["/a%2Fb", {"n": 2}]
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert KEY not in json.dumps(added.data)


async def test_a_flow_is_a_tool_but_not_its_own(app):
    greeter = flow(text("hi", "{{ inputs.word }}, {{ input }}"), inputs=[{"name": "word", "default": "Hello"}])
    saved = app.studio.flows.create(greeter)
    optional = [{"name": "word", "required": False}]
    await add_tool(app, kind="flow", name="greet", description="Greet.", flow=saved.id, parameters=optional)
    assert await call(app, "greet", message="world") == "Hello, world"
    assert await call(app, "greet", message="world", word="Hi") == "Hi, world"
    step = {"id": "again", "type": "tool", "tool": "greet", "arguments": {"message": "x"}}
    app.studio.flows.save(saved.id, flow(step), saved.revision)
    assert "itself" in " ".join(problems(app, step))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"name": "add"}, "already a tool named 'add'"),
        ({"name": "with_tax"}, "already have a tool named 'with_tax'"),
        ({"name": "加税"}, "cannot name a tool"),
        ({"description": " "}, "Say what the tool does"),
        ({"source": "prise * 2"}, "Did you mean 'price'"),
        ({"source": "price *"}, "mistake on line 1"),
        ({"parameters": [{"name": "a b"}]}, "cannot name a parameter"),
        ({"kind": "spell"}, "no kind of tool"),
    ],
)
async def test_a_bad_definition_changes_nothing(app, change, message):
    kept = await add_tool(app, **VAT)
    with pytest.raises(FlowloomError, match=message):
        await add_tool(app, **VAT | {"name": "new"} | change)
    assert [added.data for added in app.studio.toolbox.added()] == [kept.data]


def test_discovered_names_are_valid_and_distinct():
    originals = ["get.user", "get_user", "get user", "查询", "搜索", "x" * 80, "x" * 81]
    names = member_names("crm", originals)
    assert len({check_name(name) for name in names}) == len(originals)
    assert names[1] == "crm_get_user"
    assert member_names("crm", originals[::-1]) == names[::-1]


PLUGIN = '''
from nodes_library.node import Node, PaletteEntry
from nodes_library.plugins import Plugin
from nodes_library.tools.declare import tool

class Shout(Node):
    """Shouts."""
    type_name = "shout"
    palette = (PaletteEntry("shout", "Shout", "campaign", "text", "Capital letters"),)

    async def run(self, step):
        return step.text("{{ previous }}").upper()

@tool
def echo(words: str, times: int = 2) -> str:
    """Repeat some words."""
    return words * times

plugin = Plugin(nodes=[Shout], tools=[echo])
'''


@pytest.fixture
def run_with_plugin(tmp_path):
    record = tmp_path / "site" / "loud-1.0.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: loud\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text("[flowloom.plugins]\nloud = loud:plugin\n")
    (record.parent / "loud.py").write_text(PLUGIN)
    echo = {"id": "twice", "type": "tool", "tool": "echo", "arguments": {"words": "{{ input }}"}}
    (tmp_path / "flow.json").write_text(json.dumps(flow(echo, {"id": "loudly", "type": "shout"})))
    command = [sys.executable, "-c", "from flowloom.cli import main; main()", "run", "flow.json", "ha", "--json"]
    environment = os.environ | {"PYTHONPATH": str(record.parent)}
    return lambda: json.loads(subprocess.run(command, env=environment, capture_output=True).stdout)


def test_a_package_adds_a_node_and_a_tool(run_with_plugin):
    assert run_with_plugin()["output"] == "HAHA"


async def test_a_package_installed_later_shadows_no_tool_silently(app, run_with_plugin):
    await add_tool(app, kind="code", name="echo", description="Mine.", parameters=[{"name": "words"}], source="words")
    assert "Two tools are named 'echo'" in run_with_plugin()["error"]
