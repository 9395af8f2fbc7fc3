"""What each release stored still opens and goes on. `make_fixtures.py` adds a release."""

import sqlite3
from contextlib import closing
from importlib.metadata import version

import pytest

from builder.flow_file import read_flow
from flowloom import backups
from tests.storage.make_fixtures import FIXTURES, KEY, MASTER_KEY
from tests.support.harness import harness

pytestmark = pytest.mark.anyio


def test_this_release_has_its_fixtures():
    assert (FIXTURES / version("flowloom") / "database.sql").is_file()


@pytest.mark.parametrize("release", sorted(FIXTURES.iterdir()), ids=lambda folder: folder.name)
async def test_its_database_and_flow_files_work(home, tmp_path, database_url, release):
    file = tmp_path / "flows.db"
    with closing(sqlite3.connect(file)) as database:
        database.executescript((release / "database.sql").read_text("utf-8"))
    async with harness(home, database_url=database_url, secret_key=MASTER_KEY) as app:
        studio = app.studio
        if studio.database.is_postgres:
            backups.restore(studio.config, file)
        saved = studio.flows.resolve("Kept for later")
        assert [chat.title for chat in studio.history.chats.latest(saved.id, 9)] == ["你好"]
        waiting, done = (studio.history.result(run.id) for run in studio.history.runs.latest(saved.id, most=9))
        assert done.output == "你好; [2, 4]"
        assert (await app.answer(waiting)).output == "你好;again; [2, 4]"
        assert (await app.answer(await app.run(saved.id, "new", thread="chat"))).output == "你好;again;new; [2, 4]"
        assert (await studio.services.connection("kept")).key.get_secret_value() == KEY
        problems = {path.name: studio.flows.problems(read_flow(path.read_bytes())) for path in release.glob("flows/*")}
        assert problems and not any(problems.values()), problems
