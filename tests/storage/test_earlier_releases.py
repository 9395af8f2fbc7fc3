"""What each release stored still opens and goes on. `make_fixtures.py` adds a release."""

import json
import sqlite3
from contextlib import closing
from importlib.metadata import version

import pytest

from builder.flow_file import read_flow
from flowloom import backups
from flowloom.debugging.pins import Pins
from flowloom.debugging.stored import StoredRuns
from flowloom.documents.files import Files
from flowloom.editing import Editor
from flowloom.sharing.conversations import Conversation, Conversations
from flowloom.sharing.keys import Keys
from flowloom.sharing.links import Links
from flowloom.test_sets.cases import Cases
from flowloom.test_sets.trials import Trials
from flowloom.versions import Versions
from storage.tables import metadata
from tests.storage.make_fixtures import FIXTURES, KEY, MASTER_KEY, TALKER
from tests.support.harness import flow, harness
from tests.support.model_server import ModelServer
from tests.support.tools import call

pytestmark = pytest.mark.anyio


def test_this_releases_fixtures_have_something_in_every_table():
    stored = (FIXTURES / version("flowloom") / "database.sql").read_text("utf-8")
    assert [table for table in metadata.tables if f'INSERT INTO "{table}"' not in stored] == []


@pytest.fixture(params=sorted(FIXTURES.iterdir()), ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
async def app(home, tmp_path, database_url, release):
    file = tmp_path / "flows.db"
    with closing(sqlite3.connect(file)) as database:
        database.executescript((release / "database.sql").read_text("utf-8"))
    with ModelServer() as model:
        async with harness(home, model.url, database_url=database_url, secret_key=MASTER_KEY) as opened:
            if opened.studio.database.is_postgres:
                backups.restore(opened.studio.config, file)
            opened.model, opened.known = model, json.loads((release / "known.json").read_text("utf-8"))
            opened.talker = opened.studio.flows.resolve("Talker").id
            yield opened


async def test_its_waiting_run_and_flow_files_work(app, release):
    studio = app.studio
    saved = studio.flows.resolve("Kept for later")
    assert [chat.title for chat in studio.history.chats.latest(saved.id, 9)] == ["你好"]
    waiting, done = (studio.history.result(run.id) for run in studio.history.runs.latest(saved.id, most=9))
    assert done.output == "你好; [2, 4]"
    assert (await app.answer(waiting)).output == "你好;again; [2, 4]"
    assert (await app.answer(await app.run(saved.id, "new", thread="chat"))).output == "你好;again;new; [2, 4]"
    assert (await studio.services.connection("kept")).key.get_secret_value() == KEY
    problems = {path.name: studio.flows.problems(read_flow(path.read_bytes())) for path in release.glob("flows/*")}
    assert problems and not any(problems.values()), problems


async def test_its_chats_are_remembered_and_traced(app):
    def said(request):
        return [message["content"] for message in request["messages"] if message["role"] == "assistant"]

    run = app.studio.part(StoredRuns).open(app.known["last_turn"])
    assert [said(run.request(entry)) for entry in run.entries if entry.model_calls] == [["one", "two"]]
    await app.run(app.talker, "four", thread="talk")
    *_, one, two, three = said(app.model.requests[-1])
    assert (one, two) == ("one", "two") and three.endswith("three") and "Dear Ann" in three
    assert app.studio.part(Files).content(app.known["file"]) == b"Dear Ann"
    again = Conversation(app.talker, "client", {}, [("Hello", "Hello")], "Again")
    run_id = await app.studio.part(Conversations).start(again, [])
    assert app.studio.history.run(run_id).chat == app.studio.history.run(app.known["conversation"]).chat
    assert (await app.studio.runs.wait(run_id)).output == "Again"


async def test_all_that_belongs_to_its_flows_is_there(app):
    part, talker = app.studio.part, app.talker
    [named] = part(Versions).list(talker, named=True)
    app.studio.flows.save(talker, flow(name="Talker"), app.studio.flows.get(talker).revision)
    part(Versions).restore(editor := Editor(app.studio.flows, talker), named.number)
    assert (named.name, editor.document) == ("First", TALKER)
    assert part(Versions).store.draft(talker) == ("steps: [unfinished", TALKER)
    assert part(Pins).of(talker, TALKER) == {"say": "Pinned"}
    assert [cells["input"] for cells in part(Cases).all(talker).values()] == ["yes", "no"]
    [trial] = part(Trials).latest(talker)
    assert [verdict.passed for verdict in part(Trials).report(trial).verdicts] == [True, False]
    assert part(Links).opened_by(app.known["link"]).flow == talker
    assert (await part(Keys).access(app.known["api_key"])).flow == talker


async def test_its_documents_and_shop_are_there(app):
    found = await app.run(flow({"id": "found", "type": "search", "collection": "Notes"}), "Which thread is flax?")
    assert [passage["text"] for passage in found.output] == ["The warp is linen."]
    order = app.known["order"]
    assert (await call(app, "get_order_detail", order_id=order["order_id"]))["quantity"] == order["quantity"] == 3
