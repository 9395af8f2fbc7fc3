import asyncio
import os
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest
from sqlalchemy import JSON, Boolean, Double, Integer, LargeBinary, Text, select

from flowloom import backups
from flowloom.flows import Conflict
from nodes_library.connection import Connection
from storage import backup, schema
from storage.database import Database, StorageError, file_url
from storage.tables import metadata, runs
from tests.support.commands import command, result
from tests.support.harness import flow, harness, llm, text
from tests.support.outside import Outside, wait_until

pytestmark = pytest.mark.anyio

KEY = "sk-only-in-the-vault"
SAMPLES = {Text: "é\0\uffff0", JSON: {"z": 2.0, "a": [10**30, "\0"]}, Integer: 7, Double: 0.1, LargeBinary: b"\0\xff"}


def a_row_in_every_table(database, job):
    with database.transaction() as connection:
        for table in metadata.sorted_tables:
            samples = (SAMPLES | {Boolean: True}).items()
            row = {c.name: next(value for kind, value in samples if isinstance(c.type, kind)) for c in table.columns}
            # A job's number means nothing in another database's queue.
            connection.execute(table.insert(), row | ({"job": job} if table is runs else {}))


def everything(database):
    with database.transaction() as connection:
        return {table.name: repr(connection.execute(select(table)).all()) for table in metadata.sorted_tables}


def test_every_table_goes_from_sqlite_to_postgres_and_back_unchanged(tmp_path, postgres_url):
    urls = [file_url(tmp_path / "first.db"), postgres_url, file_url(tmp_path / "last.db")]
    first, middle, last, expected = map(Database, [*urls, file_url(tmp_path / "expected.db")])
    a_row_in_every_table(first, job=7)
    a_row_in_every_table(expected, job=None)
    for number, (source, target) in enumerate([(first, middle), (middle, last)]):
        backup.write(source, tmp_path / f"{number}.db")
        with backup.opened(tmp_path / f"{number}.db", tmp_path) as copy:
            backup.restore(copy, target, None, "")
        assert everything(target) == everything(expected)
    with middle.transaction() as connection:
        for table in metadata.sorted_tables:
            if (counter := table.autoincrement_column) is not None:
                following = f"SELECT nextval(pg_get_serial_sequence('{table.name}', '{counter.name}'))"
                assert connection.exec_driver_sql(following).scalar() == 8
    for database in (first, middle, last, expected):
        database.close()


async def test_a_backup_taken_amid_runs_is_whole_and_goes_on_elsewhere(home, tmp_path, database_url):
    document = flow(text("a", "{{ input }}"), {"id": "ok", "type": "approval"}, text("b", "{{ ok }}!"))
    async with harness(home) as app:
        waiting = await app.run(document, "nul\0", thread="t")
        saving = asyncio.create_task(asyncio.to_thread(backups.back_up, app.studio.config))
        for number in count():
            await app.run(flow(text("a", "{{ input }}"), text("b", "{{ a }}")), str(number))
            if saving.done():
                break
    file = saving.result().file
    assert list(file.parent.iterdir()) == [file] and stat.S_IMODE(file.stat().st_mode) == 0o600
    async with harness(tmp_path / "elsewhere", database_url=database_url) as app:
        backups.restore(app.studio.config, file)
        assert (await app.answer(waiting)).output == "nul\0!"
        for run in app.studio.history.runs.latest("file:test", most=10_000)[:-1]:
            await app.studio.runs.resume(run.id)
            assert (await app.studio.runs.wait(run.id)).state == {"a": run.message, "b": run.message}


async def test_a_restore_under_a_running_server_leaves_nothing_of_the_time_after(home, database_url):
    with Outside() as outside:
        async with harness(home, outside.url, database_url=database_url, private_hosts="127.0.0.1") as app:
            flows, gate = app.studio.flows, outside.gate("slow")
            saved = flows.create(flow(text("a", "old")))
            caught = await app.start(flow(llm("slow", "slow"), outside.post("send")))
            await outside.reached("slow")
            file = backups.back_up(app.studio.config).file
            edited = flows.save(saved.id, flow(text("a", "new")), saved.revision)
            assert (await app.run(saved.id)).output == "new"
            restored = await asyncio.to_thread(backups.restore, app.studio.config, file)
            gate.set()
            await app.studio.runs.recover()
            assert "when the backup was made" in (await app.studio.runs.wait(caught)).error
            assert "send" not in outside.seen
            assert (await app.run(saved.id)).output == "old"
            for stale in (saved, edited):
                with pytest.raises(Conflict):
                    flows.save(saved.id, stale.document, stale.revision)
            await asyncio.to_thread(backups.restore, app.studio.config, restored.earlier)
            assert (await app.run(saved.id)).output == "new"


def test_a_restore_gives_way_to_a_writer_that_takes_its_tables_in_another_order(tmp_path, postgres_url):
    with closing(Database(postgres_url)) as database, ThreadPoolExecutor() as beside:
        backup.write(database, tmp_path / "saved.db")
        with backup.opened(tmp_path / "saved.db", tmp_path) as copy:
            with database.transaction() as writer:
                writer.exec_driver_sql("DELETE FROM journal")
                restoring = beside.submit(backup.restore, copy, database, None, "")
                wait_until(lambda: writer.exec_driver_sql("SELECT count(*) FROM pg_locks WHERE NOT granted").scalar())
                writer.exec_driver_sql("DELETE FROM runs")
            restoring.result()


@pytest.mark.parametrize("how", ["without", "inside", "file", "setting"])
async def test_keys_come_along_only_with_the_master_key(home, tmp_path, how):
    async with harness(home) as app:
        app.studio.connections.save(Connection(name="mine", base_url="https://example.com/v1", key=KEY))
    await asyncio.to_thread(command, "backup", "saved.db", *["--with-key"] * (how == "inside"))
    master, content = (home / "secret.key").read_text(), (tmp_path / "saved.db").read_bytes()
    assert KEY.encode() not in content and (master.encode() in content) == (how == "inside")
    settings = {"secret_key": master} if how == "setting" else {}
    options = ["--key", home / "secret.key"] * (how == "file")
    other = {"FLOWLOOM_HOME": str(tmp_path / "other"), "FLOWLOOM_SECRET_KEY": settings.get("secret_key")}
    said = command("restore", "saved.db", *options, **other)
    assert said.exit_code == 0 and ("The keys of mine cannot be read" in said.stderr) == (how == "without")
    assert master.encode() not in (tmp_path / "other" / "flowloom.db").read_bytes()
    if how != "without":
        async with harness(tmp_path / "other", **settings) as app:
            assert (await app.studio.services.connection("mine")).key.get_secret_value() == KEY


def test_slips_with_paths_are_understood_or_named(home, tmp_path):
    assert "nothing to back up" in command("backup").stderr and not home.exists()
    result("run", "gallery:calculator", "1 + 1")
    abandoned, busy = (tmp_path / "nightly" / f".unfinished-{name}" / "backup.db" for name in "ab")
    for draft in (abandoned, busy):
        draft.parent.mkdir(parents=True)
        draft.touch()
    os.utime(abandoned, (0, 0))
    for typed, folder in {"new/": "new", "nightly": "nightly", "~/mine/": "me/mine"}.items():
        made = command("backup", typed, HOME=str(tmp_path / "me")).stdout.strip()
        assert Path(made).absolute().parent == tmp_path / folder
    assert not abandoned.parent.exists() and busy.exists()
    assert made in command("restore", Path(made).parent).stderr
    usual = command("backup").stdout.strip()
    assert f"Did you mean {usual}?" in command("restore", Path(usual).name).stderr
    (tmp_path / "empty.key").touch()
    assert "is empty" in command("restore", usual, "--key", "empty.key").stderr
    assert not (tmp_path / "empty.key").read_bytes()


def test_a_backup_leaves_an_earlier_releases_database_as_it_is(database_url):
    with closing(Database(database_url, migrate=False)) as database:
        schema.migrate(database, "0001")
        assert command("backup", "old.db", FLOWLOOM_DATABASE_URL=database_url).exit_code == 0
        assert schema.checked_version(database) == "0001"
    assert command("restore", "old.db").exit_code == 0


def test_bad_backups_change_nothing_and_a_good_one_mends_a_damaged_database(home, tmp_path):
    (tmp_path / "wait.yaml").write_text("flowloom: 1\nname: W\nsteps: [{id: ok, type: approval}]")
    run = result("run", "wait.yaml", "hello")["run"]
    assert command("backup", "good.db").stdout == "good.db\n"
    assert "exists already" in command("backup", "good.db").stderr
    assert "could not be written" in command("backup", "good.db/inside").stderr
    good = (tmp_path / "good.db").read_bytes()
    for name, content in {"empty": b"", "text": b"notes " * 99, "cut": good[: len(good) // 2], "newer": good}.items():
        (tmp_path / name).write_bytes(content)
    with closing(sqlite3.connect(tmp_path / "newer")) as newer, newer:
        newer.execute("UPDATE alembic_version SET version_num = '9999'")
    for name in ("empty", "text", "cut", "newer", "absent"):
        refused = command("restore", name)
        assert refused.exit_code == 2 and name in refused.stderr
    assert result("resume", run)["status"] == "waiting"
    (home / "flowloom.db").write_bytes(b"scribbles" * 999)
    with pytest.raises(StorageError, match="flowloom restore"):
        Database(file_url(home / "flowloom.db"))
    assert command("restore", "good.db").exit_code == 0
    assert result("resume", run, "--approve")["output"] == "hello"
    assert [file.read_bytes() for file in (home / "backups").iterdir()] == [b"scribbles" * 999]
