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
from nodes_library.connection import Connection
from tests.support.harness import harness
from tests.support.tools import add_tool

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


async def make(home, folder):
    async with harness(home, secret_key=MASTER_KEY) as app:
        studio = app.studio
        studio.connections.save(Connection(name="kept", base_url="https://example.com/v1", key=KEY, model="any"))
        double = {"name": "double", "description": "Doubles.", "parameters": [{"name": "n", "type": "number"}]}
        await add_tool(app, kind="code", source="n * 2", **double)
        saved = studio.flows.create(read_flow(FLOW))
        await app.answer(await app.run(saved.id, "你好", thread="chat"))
        assert (await app.run(saved.id, "again", thread="chat")).status == "waiting"
        file = back_up(studio.config).file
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
    with TemporaryDirectory() as scratch:
        asyncio.run(make(Path(scratch), release))
