import pytest
from sqlalchemy import func, select

from flowloom.housekeeping import Housekeeping
from storage import retention
from storage.tables import chat_values, chats, journal, runs, snapshots
from storage.tables.sharing import links
from tests.support.commands import command
from tests.support.harness import flow, harness, text
from tests.support.outside import until

pytestmark = pytest.mark.anyio

KEEP = {"id": "keep", "type": "set", "name": "last"}
ASK = {"id": "ok", "type": "approval"}


def age(database, days):
    with database.transaction() as connection:
        for table in (runs, journal):
            connection.execute(table.update().values(started=table.c.started - days * 86_400))


def rows(database, table):
    with database.transaction() as connection:
        return connection.scalar(select(func.count()).select_from(table))


async def test_old_runs_go_with_what_only_they_needed(home, database_url, monkeypatch):
    monkeypatch.setattr(retention, "_BATCH", 2)
    async with harness(home, database_url=database_url) as app:
        studio, database = app.studio, app.studio.database
        saved, published = (studio.flows.create(flow(KEEP, text("t", word))) for word in ("saved", "published"))
        for thread in ("gone", "gone", None, None, "goes on"):
            await app.run(saved.id, "old", thread=thread)
        await app.run(flow(text("only", "here")))
        waiting, late = [await app.run(flow(KEEP, ASK), "old", thread=thread) for thread in ("waits", "late")]
        link = {"id": "l", "token": "t", "flow": published.id, "published": 0, "rules": {}}
        snapshot = studio.programs.prepare(published.id).snapshot
        with database.transaction() as connection:
            connection.execute(links.insert().values(snapshot=snapshot, **link))
        age(database, 31)
        await app.answer(late)
        await app.run(saved.id, "new", thread="goes on")

        assert await studio.part(Housekeeping).prune(32) == 0
        assert await studio.part(Housekeeping).prune(30) == 6
        assert [rows(database, table) for table in (runs, chats, chat_values, snapshots)] == [3, 3, 3, 3]
        assert studio.history.chats.values(saved.id, "goes on") == {"last": "new"}
        assert studio.history.runs.snapshot(snapshot)[0] == published.document
        assert (await app.answer(waiting)).state == {"keep": "old", "ok": "old"}


async def test_a_server_prunes_by_itself_and_another_process_still_runs_its_ready_flow(home):
    async with harness(home) as app, harness(home, keep_days=1) as server:
        saved = app.studio.flows.create(flow(text("t", "x")))
        await app.run(saved.id)
        age(app.studio.database, 2)
        await server.studio.serve()
        await until(lambda: not rows(app.studio.database, snapshots))
        assert rows(app.studio.database, journal) == 0
        assert (await app.run(saved.id)).output == "x"


def test_nothing_is_pruned_unless_asked():
    assert "--days 30" in command("prune").stderr
    assert command("prune", "--days=1").stdout == "Runs removed: 0\n"
