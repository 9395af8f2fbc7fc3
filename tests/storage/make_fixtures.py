"""Writes this release's database and flow files to tests/storage/fixtures/VERSION, for later releases to open.

    python -m tests.storage.make_fixtures

Run it for each release, and never again for one that is out.
"""

import asyncio
import json
import shutil
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from builder.flow_file import read_flow
from flowloom import gallery
from flowloom.backups import back_up
from flowloom.debugging.pins import Pins
from flowloom.documents.collections import Collections
from flowloom.documents.files import Files
from flowloom.editing import Editor
from flowloom.flow_text import FlowText
from flowloom.runner.options import RunOptions
from flowloom.sharing.allowance import Allowance
from flowloom.sharing.conversations import Conversation, Conversations
from flowloom.sharing.keys import Keys
from flowloom.sharing.links import Links
from flowloom.test_sets.cases import Cases
from flowloom.test_sets.trials import Trials
from flowloom.versions import Versions
from nodes_library.connection import Connection
from tests.support.harness import flow, harness, llm
from tests.support.model_server import ModelServer
from tests.support.tools import add_tool, call

FIXTURES = Path(__file__).with_name("fixtures")
MASTER_KEY = "the master key of the test fixtures, which guards nothing"
KEY = "the key of the fixtures' connection"

FLOW = """
flowloom: 1
name: Kept for later
steps:
  - {id: said, type: set, name: said, value: "{{ chat.said }}{{ input }};"}
  - id: sizes
    type: for_each
    items: [1, 2]
    steps:
      - {id: twice, type: tool, tool: double, arguments: {n: "{{ item }}"}}
  - {id: ok, type: approval}
  - {id: answer, type: template, text: "{{ chat.said }} {{ ok }}"}
"""

TALKER = flow(llm("say", "{{ input }}", memory=True), name="Talker", constants={"password": "typed-1234"})


async def waiting_run(app):
    double = {"name": "double", "description": "Doubles.", "parameters": [{"name": "n", "type": "number"}]}
    await add_tool(app, kind="code", source="n * 2", **double)
    saved = app.studio.flows.create(read_flow(FLOW))
    await app.answer(await app.run(saved.id, "你好", thread="chat"))
    assert (await app.run(saved.id, "again", thread="chat")).status == "waiting"
    return saved


async def all_else(app):
    """Something in every other table. Returns what only its user would know afterwards."""
    part, talker = app.studio.part, app.studio.flows.create(TALKER).id
    app.studio.connections.save(Connection(name="kept", base_url="https://example.com/v1", key=KEY, model="any"))
    [file] = files = part(Files).attach([(b"Dear Ann", "note.txt")])
    await app.run(talker, "one", thread="talk")
    await app.run(talker, "two", thread="talk")
    last = await app.run(talker, "three", thread="talk", options=RunOptions(files=files))

    link = part(Links).publish(talker)
    await app.studio.runs.wait(await part(Allowance).spend(link, lambda _: app.start(talker, "visit")))
    conversation = Conversation(talker, "client", {}, [], "Hello")
    await part(Conversations).finish(conversation, run := await part(Conversations).start(conversation, []))

    part(Cases).take(talker, [{"input": "yes", "contains": "yes"}, {"input": "no", "contains": "yes"}])
    await part(Trials).start(talker)
    await part(Trials).wait()

    part(Versions).name(talker, None, "First")
    FlowText(part(Versions), Editor(app.studio.flows, talker)).write("steps: [unfinished")
    part(Pins).pin(talker, TALKER, "say", "Pinned")

    await part(Collections).create("Notes")
    await part(Collections).add("Notes", b"The warp is linen.", "warp.txt")
    await part(Collections).wait(await part(Collections).catch_up("Notes"), lambda _: None)
    return {
        "api_key": part(Keys).create("Kept", talker),
        "link": link.token,
        "file": file["file"],
        "last_turn": last.run,
        "conversation": run,
        "order": await call(app, "create_order", product="P1", quantity=3),
    }


async def make(home, folder, model_url):
    async with harness(home, model_url, secret_key=MASTER_KEY) as app:
        saved, known = await waiting_run(app), await all_else(app)
        file = back_up(app.studio.config).file
    (folder / "known.json").write_text(json.dumps(known, indent=2) + "\n", "utf-8")
    # As SQL, it is small and shows in a diff.
    with closing(sqlite3.connect(file)) as database:
        (folder / "database.sql").write_text("\n".join(database.iterdump()) + "\n", "utf-8")
    (folder / "flows").mkdir()
    (folder / "flows" / "kept.yaml").write_text(FLOW.lstrip(), "utf-8")
    (folder / "flows" / "kept.json").write_text(json.dumps(saved.document, indent=2) + "\n", "utf-8")
    for example in Path(gallery.__file__).parent.glob("*.yaml"):
        shutil.copy(example, folder / "flows")


if __name__ == "__main__":
    release = FIXTURES / version("flowloom")
    shutil.rmtree(release, ignore_errors=True)
    release.mkdir(parents=True)
    with TemporaryDirectory() as scratch, ModelServer() as model:
        asyncio.run(make(Path(scratch), release, model.url))
