"""A full disk and a locked database."""

import sqlite3
from contextlib import closing, contextmanager

import pytest
from sqlalchemy import event

from flowloom.sharing.keys import Keys
from storage import database
from storage.database import StorageError
from tests.support.harness import flow, group, harness, llm
from tests.support.outside import Outside, until

pytestmark = pytest.mark.anyio

LONG = "x" * 50_000


@contextmanager
def full(studio):
    """SQLite's own cap on its size, which it reports as it does a full disk."""
    pages = 1

    @event.listens_for(studio.database.engine, "checkout")
    def cap(connection, *_):
        connection.execute(f"PRAGMA max_page_count = {pages}")

    yield "disk is full. Make room"
    pages = 1_000_000


@contextmanager
def locked(studio):
    with closing(sqlite3.connect(studio.home / "flowloom.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        yield "locked. Another program"


async def test_a_key_still_opens_a_locked_database_for_reading(home, monkeypatch):
    monkeypatch.setattr(database, "LOCK_SECONDS", 0.05)
    async with harness(home) as app:
        keys = app.studio.part(Keys)
        key = keys.create("mine")
        with locked(app.studio):
            assert await keys.access(key)


@pytest.mark.parametrize("trouble", [full, locked])
@pytest.mark.parametrize("restart", [False, True])
async def test_the_error_is_clear_and_nothing_is_lost_or_repeated(home, monkeypatch, caplog, trouble, restart):
    monkeypatch.setattr(database, "LOCK_SECONDS", 0.2)
    with Outside() as outside:
        gate = outside.gate(LONG)
        guarded = {"retries": 2, "fallback": "wrong"}
        both = group("g", one=[llm("a", LONG, **guarded), outside.post("later")], two=[outside.post("b", LONG)])
        document = flow(llm("first", "first"), both | guarded)
        async with harness(home, outside.url, private_hosts="127.0.0.1") as app:
            saved = app.studio.flows.create(flow(name="Saved before"))
            run_id = await app.start(document)
            await outside.reached(LONG, 2)
            with trouble(app.studio) as said:
                gate.set()
                failed = await app.studio.runs.wait(run_id)
                assert failed.status == app.studio.history.run(run_id).status == "failed" and said in failed.error
                with pytest.raises(StorageError, match=said):
                    app.studio.flows.save(saved.id, flow(description=LONG), saved.revision)
                with pytest.raises(StorageError, match=said):
                    await app.start(document, LONG)
            assert app.studio.flows.get(saved.id) == saved and "later" not in outside.seen
            if not restart:
                await until(lambda: not app.studio.history.runs.owners())
        async with harness(home, outside.url, private_hosts="127.0.0.1") as app:
            assert (await app.resume(failed)).output == {"one": {"sent": "later"}, "two": {"sent": LONG}}
    assert outside.seen == {"first": 1, LONG: 2, "later": 1} and not caplog.records
