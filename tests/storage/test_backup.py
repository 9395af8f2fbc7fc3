import asyncio
import sqlite3
import stat
from contextlib import closing
from itertools import count

import pytest
from sqlalchemy import JSON, Boolean, Double, Integer, LargeBinary, Text, select

from flowloom import housekeeping
from flowloom.flows import Conflict
from flowloom.housekeeping import Housekeeping
from nodes_library.connection import Connection
from storage import backup
from storage.database import Database, StorageError, file_url
from storage.tables import metadata
from tests.support.commands import command, result
from tests.support.harness import flow, harness, llm, text
from tests.support.outside import Outside

pytestmark = pytest.mark.anyio

KEY = "sk-only-in-the-vault"
SAMPLES = {Text: "é\0\uffff0", JSON: {"z": 2.0, "a": [10**30, "\0"]}, Integer: 7, Double: 0.1, LargeBinary: b"\0\xff"}


def a_row_in_every_table(database):
    with database.transaction() as connection:
        for table in metadata.sorted_tables:
            samples = (SAMPLES | {Boolean: True}).items()
            row = {c.name: next(value for kind, value in samples if isinstance(c.type, kind)) for c in table.columns}
            connection.execute(table.insert(), row)


def everything(database):
    with database.transaction() as connection:
        return {table.name: repr(connection.execute(select(table)).all()) for table in metadata.sorted_tables}


def test_every_table_goes_from_sqlite_to_postgres_and_back_unchanged(tmp_path, postgres_url):
    urls = [file_url(tmp_path / "first.db"), postgres_url, file_url(tmp_path / "last.db")]
    first, middle, last = map(Database, urls)
    a_row_in_every_table(first)
    for number, (source, target) in enumerate([(first, middle), (middle, last)]):
        backup.write(source, tmp_path / f"{number}.db")
        with backup.opened(tmp_path / f"{number}.db", tmp_path) as copy:
            backup.restore(copy, target, None, "")
        assert everything(target) == everything(first)
    with middle.transaction() as connection:
        for table in metadata.sorted_tables:
            if (counter := table.autoincrement_column) is not None:
                following = f"SELECT nextval(pg_get_serial_sequence('{table.name}', '{counter.name}'))"
                assert connection.exec_driver_sql(following).scalar() == 8
    for database in (first, middle, last):
        database.close()


async def test_a_backup_taken_amid_runs_is_whole_and_goes_on_elsewhere(home, tmp_path, database_url):
    document = flow(text("a", "{{ input }}"), {"id": "ok", "type": "approval"}, text("b", "{{ ok }}!"))
    async with harness(home) as app:
        waiting = await app.run(document, "nul\0", thread="t")
        saving = asyncio.create_task(asyncio.to_thread(app.studio.part(Housekeeping).back_up))
        for number in count():
            await app.run(flow(text("a", "{{ input }}"), text("b", "{{ a }}")), str(number))
            if saving.done():
                break
    file = saving.result()
    assert list(file.parent.iterdir()) == [file] and stat.S_IMODE(file.stat().st_mode) == 0o600
    async with harness(tmp_path / "elsewhere", database_url=database_url) as app:
        housekeeping.restore(app.studio.config, file)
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
            file = app.studio.part(Housekeeping).back_up()
            edited = flows.save(saved.id, flow(text("a", "new")), saved.revision)
            assert (await app.run(saved.id)).output == "new"
            restored = await asyncio.to_thread(housekeeping.restore, app.studio.config, file)
            gate.set()
            await app.studio.runs.recover()
            assert "when the backup was made" in (await app.studio.runs.wait(caught)).error
            assert "send" not in outside.seen
            assert (await app.run(saved.id)).output == "old"
            for stale in (saved, edited):
                with pytest.raises(Conflict):
                    flows.save(saved.id, stale.document, stale.revision)
            await asyncio.to_thread(housekeeping.restore, app.studio.config, restored.earlier)
            assert (await app.run(saved.id)).output == "new"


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
