"""`flowloom export`, and what a programmer does with the project."""

import asyncio
import re
import shlex
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from builder.flow_file import read_flow, write_yaml
from flowloom.documents.collections import Collections
from nodes_library import plugins
from nodes_library.connection import Connection
from tests.support.commands import command
from tests.support.harness import flow, group, llm, text
from tests.support.model_server import ModelServer
from tests.support.server import ROOT, model_settings
from tests.support.services import LocalServer

PLUGIN = '''
from nodes_library.node import Node, PaletteEntry
from nodes_library.plugins import Plugin
from nodes_library.tools.declare import tool

class Text(Node):
    type_name = "shout"
    palette = (PaletteEntry("shout", "Shout", "campaign", "text", "Shouts"),)

    async def run(self, step):
        return step.names["previous"].upper()

@tool()
def twice(text: str) -> str:
    """Doubles a text."""
    return text * 2

plugin = Plugin([Text], [twice])
'''


def export(document, *options):
    Path("flow.yaml").write_text(write_yaml(document), "utf-8")
    return command("export", "flow.yaml", *options)


def project(document):
    ran = export(document, "--to", "python", "--out", "out")
    assert ran.exit_code == 0, ran.stderr
    return Path("out")


def call(step_id, tool, **arguments):
    return {"id": step_id, "type": "tool", "tool": tool, "arguments": arguments}


def test_a_template_only_flow_ships_and_requires_little():
    folder = project(flow(text("a", "x")))
    names = re.findall(r"(?m)^([\w-]+)==", (folder / "requirements.txt").read_text())
    assert names == ["langchain-core", "langgraph", "pydantic", "python-dotenv", "python-liquid", "pyyaml", "regex"]
    for unused in ("nodes/llm.py", "meaning", "network.py", "tools/shop", "models/client.py"):
        assert not (folder / "nodes_library" / unused).exists()


def test_editing_settings_and_order_in_graph_py_takes_effect_and_is_never_overwritten(clean):
    document = flow(text("a", "{{ previous }} one"), text("b", "{{ previous }} two"))
    source = project(document) / "graph.py"
    assert source.read_text().count(" one") == 1
    source.write_text(source.read_text().replace(" one", " uno").replace("[a, b]", "[b, a]"))
    refused = export(document, "--to", "python", "--out", "out")
    assert (refused.exit_code, "--force" in refused.stderr) == (2, True)
    assert clean.run("out", "go").stdout == "go two uno\n"


def test_the_terminal_asks_takes_inputs_and_chats(clean):
    steps = [
        {"id": "keep", "type": "set", "name": "all", "value": "{{ chat.all }}{{ input }}{{ inputs.n }}"},
        text("a", "{{ chat.all }}"),
        {"id": "ok", "type": "approval", "message": "Good?"},
    ]
    folder = project(flow(*steps, inputs=[{"name": "n", "type": "number"}]))
    chat = clean.run(folder, "--input", "n=1", stdin="a\nwhat\ny\nb\nyes\nc\ne\n好\nd\nn too long\n")
    assert (chat.stdout, "Good?\na1b1" in chat.stderr, ": too long" in chat.stderr) == ("a1\na1b1\n好\n", True, True)
    unanswered = clean.run(folder, "a", "--input", "n=1")
    assert (unanswered.code, unanswered.stdout, "no answer" in unanswered.stderr) == (1, "", True)
    missing = clean.run(folder, "a")
    assert (missing.code, "input 'n'" in missing.stderr) == (2, True)


def test_the_readmes_examples_run(clean):
    folder = project(flow(text("a", "{{ input }}!"), name="<b>$name</b>"))
    readme = (folder / "README.md").read_text()
    (folder / "examples.py").write_text("\n".join(re.findall(r"(?s)```python\n(.*?)```", readme)))
    assert clean.run(folder, script="examples.py").stdout == "Hello! {'a': 'Hello!'}\nHello!\n"
    assert readme.startswith("# \\<b\\>$name")


@pytest.mark.anyio
async def test_each_key_comes_from_the_environment_and_goes_to_its_own_address(app, clean):
    with ModelServer() as usual, ModelServer() as work, LocalServer({"*": {"ok": 1}}) as web:
        app.studio.connections.save(Connection(name="工作", base_url=work.url, key="MARK-0001", model="m"))
        app.studio.connections.save(Connection(name="crm", kind="secret", base_url=web.url, key="MARK-0002"))
        fetch = {"id": "c", "type": "http", "url": web.url, "connection": "crm"}
        folder = await asyncio.to_thread(project, flow(llm("a", "x"), llm("b", "x", connection="工作"), fetch))
        assert not [file for file in folder.rglob("*.*") if b"MARK-" in file.read_bytes()]
        assert "Set OPENAI_BASE_URL" in clean.run(folder, "m").stderr
        example = (folder / ".env.example").read_text("utf-8")
        (folder / ".env").write_text(example.replace("CRM_KEY=", "CRM_KEY=crm$key"), "utf-8-sig")
        shell = {re.search(r"FLOWLOOM_CONNECTION_\w+_KEY", example)[0]: "stray", "FLOWLOOM_PRIVATE_HOSTS": web.host}
        assert clean.run(folder, "m", **model_settings(usual.url), **shell).stdout == '{"ok": 1}\n'
    assert [server.requests[0].headers.get("authorization") for server in (usual, work, web)] == [
        "Bearer test-key",
        None,
        "Bearer crm$key",
    ]


@pytest.mark.anyio
async def test_other_flows_and_every_kind_of_tool_come_along(app, clean):
    server = [sys.executable, str(ROOT / "tests/support/mcp_server.py")]
    inner = app.studio.flows.create(flow(call("a", "double", x="{{ input }}"), name="graph"))
    about = {"description": "d", "parameters": [{"name": "x"}]}
    with LocalServer({"*": lambda request: [request.target]}) as web:
        for tool in (
            {"kind": "code", "name": "double", "source": "x * 2", **about},
            {"kind": "flow", "name": "inner", "flow": inner.id, "description": "d"},
            {"kind": "http", "name": "get-it", "request": {"url": web.url + "/{{ x }}"}, **about},
            {"kind": "openapi", "name": "api", "base_url": web.url, "document": "paths: {/a: {get: {operationId: a}}}"},
            {"kind": "mcp", "name": "loom", "command": server},
        ):
            await app.studio.toolbox.save(tool, app.studio.services)
        branches = {
            "flow": [{"id": "a", "type": "flow", "flow": inner.id}, call("b", "inner", message="{{ a }}")],
            "http": [call("c", "get-it", x="{{ input }}")],
            "api": [call("d", "api_a")],
            "mcp": [call("e", "loom_count_threads", width=2)],
        }
        folder = await asyncio.to_thread(project, flow(group("all", **branches)))
        assert "mcp_server.py" not in (folder / "graph.py").read_text() + (folder / ".env.example").read_text()
        ran = clean.run("out", "m", FLOWLOOM_PRIVATE_HOSTS=web.host, FLOWLOOM_MCP_LOOM_COMMAND=shlex.join(server))
    assert ran.stdout == '{"flow": "mmmm", "http": ["/m"], "api": ["/a"], "mcp": 20}\n', ran.stderr


def test_a_node_or_tool_of_another_package_is_named_in_the_requirements(clean, tmp_path, monkeypatch, request):
    (info := tmp_path / "site/loud_steps-1.2.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: loud-steps\nVersion: 1.2\n")
    (info / "entry_points.txt").write_text("[flowloom.plugins]\nloud = loud_steps:plugin\n")
    (info / "top_level.txt").write_text("loud_steps\n")
    (info.parent / "loud_steps.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(info.parent)
    for cached in (plugins._plugins, plugins.node_types, plugins.installed_tools):
        cached.cache_clear()
        request.addfinalizer(cached.cache_clear)
    folder = project(flow(text("a", "a"), {"id": "b", "type": "shout"}, call("c", "twice", text="{{ b }}")))
    assert "loud-steps==1.2\n" in (folder / "requirements.txt").read_text()
    assert clean.run(folder, "m", PYTHONPATH=str(info.parent)).stdout == "AA\n"


def test_where_each_form_is_written():
    document = flow(text("a", "x"), name="客服/台")
    assert read_flow(export(document).stdout) == document
    export(document, "--to", "python")
    export(document, "--to", "python", "--out", "new/it.zip")
    assert ZipFile("new/it.zip").read("graph.py") == Path("客服 台/graph.py").read_bytes()
    for options, words in (
        (["--out", "new"], "cannot be written"),
        (["--to", "python", "--out", "flow.yaml"], "--out"),
    ):
        refused = export(document, *options)
        assert (refused.exit_code, words in refused.stderr) == (2, True)
    broken = export(flow(text("a", "{{ b }}")), "--to", "python", "--out", "broken")
    assert (broken.exit_code, "step 'a'" in broken.stderr, Path("broken").exists()) == (2, True, False)


def test_the_diagram_shows_branches_loops_and_ends_and_keeps_names_as_text():
    loop = {"id": "loop", "type": "repeat", "max_rounds": 2, "steps": [text("end", "x")], "between": [text("b", "x")]}
    routed = group("pick", **{'"]-->x<b>': [{"id": "stop", "type": "end"}], "好": []}) | {"router": {"by": "model"}}
    assert export(flow(routed, loop, {"id": "odd", "type": "unknown"}), "--to", "mermaid").stdout.split("\n    ") == [
        "flowchart TD",
        'n1(["Message"])',
        'n2{"pick<br>Router"}',
        'n3["stop<br>End"]',
        'subgraph n4["loop#58; 2 times"]',
        '    n5(["Each round"])',
        '    n6["end<br>Text"]',
        '    n7{"Last round?"}',
        '    n8["b<br>Text"]',
        "end",
        'n9["odd<br>unknown"]',
        'n10(["Answer"])',
        "n1 --> n2",
        'n2 -->|"#34;#93;--#62;x#60;b#62;"| n3',
        'n2 -->|"好"| n5',
        "n5 --> n6",
        "n6 --> n7",
        'n7 -->|"no"| n8',
        "n8 -.-> n5",
        'n7 -->|"yes"| n9',
        "n9 --> n10",
        "n3 --> n10\n",
    ]


def test_a_file_that_the_flow_makes_is_saved_beside_earlier_ones(clean):
    folder = project(flow({"id": "a", "type": "file", "name": "rows.csv", "content": "a,b\n{{ input }},2"}))
    assert [clean.run(folder, word).code for word in "xy"] == [0, 0]
    saved = {file.name: file.read_text("utf-8-sig") for file in (folder / "flowloom-files").iterdir()}
    assert saved == {"rows.csv": "a,b\nx,2\n", "rows 2.csv": "a,b\ny,2\n"}


@pytest.mark.anyio
async def test_what_stays_in_the_application_is_said_and_a_folder_takes_a_collections_place(app, clean, tmp_path):
    await app.studio.part(Collections).create("Notes")
    steps = [{"id": "a", "type": "search", "collection": "Notes"}, text("b", "{{ a[0].text }} {{ files.size }}")]
    said = (await asyncio.to_thread(export, flow(*steps), "--to", "python", "--out", "out")).stderr
    assert ("'Notes' are not included" in said, "takes no attached files" in said) == (True, True)
    assert "Set FLOWLOOM_COLLECTION_NOTES_FOLDER" in clean.run("out", "loom").stderr
    (tmp_path / "out/notes").mkdir()
    (tmp_path / "out/notes/a.txt").write_text("The loom is oiled on Mondays.")
    ran = clean.run("out", "When is the loom oiled?", FLOWLOOM_COLLECTION_NOTES_FOLDER="notes")
    assert ran.stdout == "The loom is oiled on Mondays. 0\n", ran.stderr
