"""A key that is typed into a step works, but stands in no version and no trace, and can be moved to a secret."""

import json

import pytest
from sqlalchemy import select

from builder.edits import SetSetting, UnsetSetting
from flowloom.backups import back_up, restore
from flowloom.config import Config
from flowloom.editing import Editor
from flowloom.typed_keys import SelectedKeys
from flowloom.versions import Versions
from storage.tables import journal, runs, snapshots
from tests.support.harness import flow, harness, text
from tests.support.tools import store_secret

pytestmark = pytest.mark.anyio

TYPED = "7f3a91c0ffee4b2d"


def editing(app, *steps, **settings):
    editor = Editor(app.studio.flows, app.studio.flows.create(flow(*steps, **settings)).id)
    editor.select(steps[0]["id"])
    return editor


def call(url, **settings):
    return {"id": "call", "type": "http", "url": url, **settings}


def kept(app, editor):
    store, flow_id = app.studio.part(Versions).store, editor.flow.id
    return [store.document(flow_id, each.number) for each in reversed(store.list(flow_id))]


def traces(app):
    with app.studio.database.transaction() as connection:
        return str([connection.execute(select(table)).all() for table in (journal, runs, snapshots)])


@pytest.mark.parametrize(
    "settings",
    [
        {"headers": {"Authorization": f"Bearer {TYPED}", "Accept": "a/b"}},
        {"json": {"password": 1234, "issues": [{"key": f"NOT-A-KEY-{TYPED}"}]}},
        {"body": f"a=1&token={TYPED}&b=2&api_key=other"},
    ],
)
async def test_no_version_holds_or_shows_it_and_a_restore_is_exact(app, settings):
    versions, editor = app.studio.part(Versions), editing(app, call("https://shop.test/", **settings))
    first = editor.document
    editor.apply(UnsetSetting(step="call", path=next(iter(settings))))
    for held in (*kept(app, editor), versions.document(editor.flow.id, 1)):
        assert TYPED not in json.dumps(held) and "KEY_REMOVED" in json.dumps(held)
    assert versions.restore(editor, 1)
    assert editor.document == first
    assert versions.keep(editor.flow.id) == versions.keep(editor.flow.id) == 3


async def test_a_key_that_is_known_only_once_it_is_stored_leaves_all_versions(app):
    versions, editor = app.studio.part(Versions), editing(app, text("a", f"Say {TYPED}"), text("b", "0"))
    for number in range(1, 9):
        editor.apply(SetSetting(step="b", path="text", value=str(number)))
        versions.keep(editor.flow.id)
    store_secret(app, "shop", "https://shop.test", TYPED)
    assert TYPED not in json.dumps(versions.document(editor.flow.id, 3))
    texts = [[step["text"] for step in each["steps"]] for each in kept(app, editor)]
    assert texts == [["Say KEY_REMOVED", str(number)] for number in range(9)]
    assert versions.restore(editor, 3)
    assert editor.document == flow(text("a", f"Say {TYPED}"), text("b", "2"))


async def test_it_is_sent_and_outlasts_a_new_master_key_but_is_in_no_trace(home, server):
    server.routes["*"] = {"seen": TYPED}
    again = call(server.url + "/?again={{ call.seen }}") | {"id": "again"}
    steps = [call(server.url + "/?api_key={{ constants.mine }}"), {"id": "ok", "type": "ask", "message": "Go?"}, again]
    async with harness(home, private_hosts=server.host) as app:
        waiting = await app.run(flow(*steps, text("last", "Done"), constants={"mine": TYPED}))
        editor = editing(app, text("a", "x"), constants={"api_key": TYPED})
        editor.apply(SetSetting(step=None, path="constants", value={}))
        saved = back_up(app.studio.config, with_key=True).file
    restore(Config(home=home / "elsewhere"), saved)
    async with harness(home / "elsewhere", private_hosts=server.host) as app:
        editor = Editor(app.studio.flows, editor.flow.id)
        assert app.studio.part(Versions).restore(editor, 1)
        assert editor.document["constants"] == {"api_key": TYPED}
        assert (await app.answer(waiting, value="yes")).output == "Done"
        assert [request.query for request in server.requests] == [{"api_key": TYPED}, {"again": TYPED}]
        assert app.entries(waiting)["call", ""].detail["request"] == f"GET {server.url}/?api_key=[secret]"
        assert TYPED not in traces(app)


async def test_an_error_does_not_repeat_it(app):
    result = await app.run(flow(call("{{ input }}?api_key={{ constants.mine }}"), constants={"mine": TYPED}), "x")
    assert "'x?api_key=[secret]' is not a web address" in result.error
    assert TYPED not in traces(app)


@pytest.mark.parametrize(
    ("query", "settings", "left"),
    [
        (f"?api_key={TYPED}&q=1", {}, "?q=1"),
        (f"?q=1&token={TYPED}", {}, "?q=1"),
        ("", {"headers": {"x-auth-token": TYPED}}, ""),
    ],
)
async def test_moving_it_to_a_secret_makes_the_same_request(app, server, query, settings, left):
    server.routes["*"] = {"ok": True}
    editor = editing(app, call(f"{server.url}/a{query}", **settings))
    await app.run(editor.flow.id)
    name = SelectedKeys(editor, app.studio.flows).move_to_secret(app.studio.connections)
    assert editor.document["steps"] == [call(f"{server.url}/a{left}", connection=name)]
    await app.run(editor.flow.id)
    before, after = server.requests
    assert (after.path, after.query, dict(after.headers)) == (before.path, before.query, dict(before.headers))
