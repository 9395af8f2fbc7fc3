"""A download holds what the flow needs and no key; an upload says what it brings and changes nothing saved."""

import os
from pathlib import Path

import pytest
from sqlalchemy import event

from builder.flow_file import read_flow, write_yaml
from flowloom.transfer import bundle_text, read_upload
from nodes_library.connection import Connection
from nodes_library.errors import FlowloomError
from storage.database import StorageError
from tests.support.commands import command, result
from tests.support.harness import flow, harness, llm, text

pytestmark = pytest.mark.anyio


def code_tool(source):
    return {"kind": "code", "name": "shout", "description": "Shouts", "parameters": [{"name": "x"}], "source": source}


def call(step_id, tool, **arguments):
    return {"id": step_id, "type": "tool", "tool": tool, "arguments": arguments}


def http(step_id, url, **settings):
    return {"id": step_id, "type": "http", "url": url, **settings}


async def family(studio, source="x.upper()"):
    """A flow that calls a tool that runs a flow that calls a tool, and runs that flow itself by id and by name."""
    await studio.toolbox.save(code_tool(source), studio.services)
    inner = studio.flows.create(flow(call("loud", "shout", x="{{ input }}"), name="内部"))
    await studio.toolbox.save({"kind": "flow", "name": "inner", "description": "d", "flow": inner.id}, studio.services)
    steps = [{"id": f"s{n}", "type": "flow", "flow": name} for n, name in enumerate((inner.id, "内部"))]
    return studio.flows.create(flow(*steps, call("last", "inner", message="{{ previous }}!"), name="Outer"))


def saved(studio):
    flows = {each.id: studio.flows.get(each.id).document for each in studio.flows.search()}
    return flows, {added.name: added.data for added in studio.toolbox.added()}


@pytest.fixture
async def bundle(tmp_path):
    async with harness(tmp_path / "elsewhere") as there:
        await there.studio.toolbox.save(code_tool("1") | {"name": "unused"}, there.studio.services)
        return bundle_text(there.studio, (await family(there.studio)).document)


async def test_a_flow_that_needs_nothing_stays_a_plain_file(app):
    document = flow(call("now", "current_time"), {"id": "b", "type": "flow", "flow": "gallery:calculator"})
    assert bundle_text(app.studio, document) == write_yaml(document)


async def test_a_download_runs_after_an_upload_and_a_second_upload_reuses_its_parts(app, bundle):
    included = read_flow(bundle)["included"]
    assert (list(included["flows"]), {tool["name"] for tool in included["tools"]}) == (["内部"], {"inner", "shout"})
    upload = read_upload(app.studio, bundle)
    assert saved(app.studio) == ({}, {})
    assert (await app.run(upload.save().id, "hi")).output == "HI!"
    again = read_upload(app.studio, bundle)
    assert "It uses your flow '内部', which is the same as the file's." in again.changes
    assert again.save().name == "Outer 2"
    assert [len(each) for each in saved(app.studio)] == [3, 2]


async def test_different_parts_of_the_same_name_are_neither_reused_nor_overwritten(app, bundle):
    mine = await family(app.studio, "x.lower()")
    before = saved(app.studio)
    upload = read_upload(app.studio, bundle)
    assert "It adds the tool 'shout' as 'shout_2', because that name is taken." in upload.changes
    assert "It adds the flow '内部' as '内部 2', because that name is taken." in upload.changes
    assert (await app.run(upload.save().id, "Hi")).output == "HI!"
    assert (await app.run(mine.id, "Hi")).output == "hi!"
    assert all(old.items() <= new.items() for old, new in zip(before, saved(app.studio), strict=True))


async def test_an_upload_that_fails_halfway_saves_nothing(app, bundle):
    def full_disk(connection, cursor, statement, *_):
        if statement.startswith("INSERT INTO named"):
            raise StorageError("The disk is full.")

    event.listen(app.studio.database.engine, "before_cursor_execute", full_disk)
    with pytest.raises(StorageError):
        read_upload(app.studio, bundle).save()
    assert saved(app.studio) == ({}, {})


async def test_pinned_flows_are_downloaded_in_place_of_the_latest(app):
    inner = app.studio.flows.create(flow(text("a", "new")))
    pinned = {inner.id: flow(text("a", "old"))}
    written = bundle_text(app.studio, flow({"id": "s", "type": "flow", "flow": inner.id}), pinned)
    assert read_flow(written)["included"]["flows"] == {"Test": pinned[inner.id]}


def test_a_file_with_its_parts_runs_and_resumes_without_being_saved():
    inner = flow({"id": "ok", "type": "approval"}, call("loud", "shout", x="{{ input }}"))
    included = {"flows": {"inner": inner}, "tools": [code_tool("x.upper()")]}
    Path("f.yaml").write_text(write_yaml(flow({"id": "s", "type": "flow", "flow": "inner"}, included=included)))
    assert command("check", "f.yaml").exit_code == 0
    assert result("resume", result("run", "f.yaml", "hi")["run"], "--approve")["output"] == "HI"
    assert all(line.startswith("gallery:") for line in command("list").stdout.splitlines())
    imported = command("import", "f.yaml")
    assert "It adds the tool 'shout'." in imported.stderr
    assert result("run", imported.stdout.removesuffix("\n"), "hi")["status"] == "waiting"


async def test_an_upload_lists_hosts_and_what_is_missing(app):
    app.studio.connections.save(Connection(name="crm", kind="secret", base_url="https://crm.example", key="k"))
    own = app.studio.flows.create(flow(http("c", "https://mine.example"), name="Mine"))
    document = flow(
        http("a", "{{ constants.base }}/x", connection="crm"),
        http("b", "https://good.example@Evil.example/{{ input }}", connection="other"),
        http("c", "https://{{ input }}.example"),
        {"id": "d", "type": "flow", "flow": own.name},
        llm("e", "x"),
        llm("f", "x", connection="work"),
        constants={"base": "https://crm.example"},
    )
    assert read_upload(app.studio, write_yaml(document)).summary() == [
        "It calls: crm.example, evil.example, mine.example, any address, chosen while it runs.",
        "It needs a chat model. Connect one on the Connections page.",
        "The connection 'work' is missing. Add it on the Connections page.",
        "The secret 'other' is missing. Add it on the Connections page.",
        "It runs your flow 'Mine', which is not in the file.",
        "It uses your secret 'crm', which is sent only to https://crm.example.",
    ]


async def test_a_file_never_carries_or_sets_an_mcp_command(app):
    offered = [{"name": "read", "description": "d", "parameters": {"type": "object"}}]
    server = {
        "kind": "mcp",
        "name": "files",
        "command": ["touch", "ran"],
        "environment": {"A": "b"},
        "offered": offered,
    }
    document = flow(call("a", "files_read"))
    source = write_yaml(document | {"included": {"tools": [server]}})
    with pytest.raises(FlowloomError, match="no tool named 'files_read'"):
        await app.run(source)
    upload = read_upload(app.studio, source)
    assert "Add it by hand" in upload.missing[0]
    upload.save()
    assert (saved(app.studio)[1], "ran" in os.listdir()) == ({}, False)
    app.studio.toolbox._store.put("files", server)
    assert read_flow(bundle_text(app.studio, document))["included"]["tools"] == [
        {"kind": "mcp", "name": "files", "offered": offered}
    ]
    assert "It uses your MCP server 'files', as you set it up." in read_upload(app.studio, source).changes


@pytest.mark.parametrize(
    "document",
    [
        flow(http("a", "https://h.example/?q={{ input }}&api_key=MARK")),
        flow(http("a", "https://h.example/?key=MARK0a1b2c3&q=1")),
        flow(http("a", "https://me:MARK@h.example/")),
        flow(http("a", "https://hooks.slack.com/services/T01/B02/MARK")),
        flow(http("a", "https://api.telegram.org/bot123:MARK/sendMessage")),
        flow(http("a", "https://h.example/", headers={"X-Auth-Token": "MARK", "Cookie": "s=MARK"})),
        flow(http("a", "https://h.example/", headers={"Authorization": "Bearer MARKMARK{{ input }}"})),
        flow(http("a", "https://h.example/", headers={"Authorization": "{{ constants.c }}"}), constants={"c": "MARK"}),
        flow(http("a", "https://h.example/?token={{ inputs.t }}"), inputs=[{"name": "t", "default": "MARK"}]),
        flow(http("a", "https://h.example/", json={"auth": {"password": "MARK"}})),
        flow(http("a", "https://h.example/", body='{"client_secret": "MARK", "q": "{{ input }}"}')),
        flow(http("a", "https://h.example/", body="user=me&password=MARK")),
        flow({"id": "a", "type": "code", "source": "API_KEY = 'MARK'\n1"}),
        flow(text("a", "Use sk-proj-MARK0123456789abcdefgh")),
        flow(text("a", "x") | {"note": "It is MARK-stored"}),
        flow(call("a", "typed")),
    ],
    ids=lambda document: str(document["steps"][0])[28:110],
)
async def test_no_key_is_downloaded(app, document):
    app.studio.connections.save(Connection(name="s", kind="secret", base_url="https://h.example", key="MARK-stored"))
    request = {"url": "https://h.example/?access_token=MARK", "headers": {"X-Service-Key": "MARK12345"}}
    await app.studio.toolbox.save({"kind": "http", "name": "typed", "description": "d", "request": request}, None)
    written = bundle_text(app.studio, document)
    assert "MARK" not in written
    assert "A key was left out" in read_upload(app.studio, written).missing[0]


async def test_what_only_looks_like_a_key_stays(app):
    app.studio.connections.save(Connection(name="local", base_url="http://localhost:1/v1", key="lm-studio"))
    document = flow(
        http("a", "https://h.example/?sort_key=created_at&token={{ input }}", json={"key": "colour", "max_tokens": 5}),
        text("b", "Ask lm-studio about sk-learn-and-other-libraries; write to me@example.com. The secret: 'be kind'"),
        constants={"secret": "banana", "password_rules": "At least eight letters"},
    )
    assert bundle_text(app.studio, document) == write_yaml(document)


@pytest.mark.parametrize(
    ("included", "words"),
    [
        (["x"], "must hold only"),
        ({"flows": {"a": "x"}}, "included flow 'a'"),
        ({"flows": {"a": flow("x")}}, "included flow 'a'.*not a step"),
        ({"tools": [{"kind": ["code"]}]}, "tool 1.*`kind`"),
        ({"tools": [code_tool("x"), code_tool("y")]}, "tool 2.*'y' is not one of the parameters"),
        ({"tools": [code_tool("x"), code_tool("1")]}, "Two tools are named 'shout'"),
    ],
)
async def test_bad_parts_get_their_cause(app, included, words):
    with pytest.raises(FlowloomError, match=words):
        read_upload(app.studio, write_yaml(flow(included=included)))
