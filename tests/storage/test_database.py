import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as some

from storage import schema
from storage.database import Database, StorageError, file_url
from storage.flows import FlowContent, FlowStore
from storage.named import NamedStore
from storage.shop import ShopStore
from storage.tables import metadata


@pytest.fixture
def database(database_url):
    with closing(Database(database_url)) as opened:
        yield opened


def content(name):
    return FlowContent(name, "", 0, {"name": name})


def test_the_migrations_make_exactly_the_declared_tables(database):
    with database.transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_newer_database_is_refused(database, database_url):
    with database.transaction() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StorageError, match="newer Flowloom"):
        Database(database_url)


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    (tmp_path / "db").write_text("my notes " * 100)
    with pytest.raises(StorageError, match="not a database"):
        Database(file_url(tmp_path / "db"))
    assert (tmp_path / "db").read_text() == "my notes " * 100


@pytest.mark.parametrize("url", ["mysql://me:hunter2@db/x", "hunter2", "sqlite://", "postgresql://me:hunter2@db:x/y"])
def test_a_url_that_cannot_work_is_refused_without_being_shown(url):
    with pytest.raises(StorageError, match="must name a SQLite file or a PostgreSQL database") as raised:
        Database(url)
    assert "hunter2" not in str(raised.value)


def test_a_missing_postgres_database_is_named_without_the_password(postgres):
    with pytest.raises(StorageError, match=r"absent.*does not exist") as raised:
        Database(postgres.url("absent").replace("@", ":hunter2@"))
    assert "hunter2" not in str(raised.value)


def test_of_saves_over_one_revision_exactly_one_lands(database):
    store = FlowStore(database)
    store.add("f", content("start"))
    with ThreadPoolExecutor(8) as pool:
        landed = [
            saved for saved in pool.map(lambda n: store.replace("f", content(str(n)), 1, dict), range(8)) if saved
        ]
    assert landed == [store.get("f")]


def test_exclusive_transactions_lose_no_update(database):
    def add_one(_):
        with ShopStore(database).transaction() as records:
            records.put("count", "n", {"n": (records.get("count", "n") or {"n": 0})["n"] + 1})

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add_one, range(24)))
    with ShopStore(database).transaction() as records:
        assert records.all("count") == [{"n": 24}]


def test_search_takes_its_words_as_text(database):
    store = FlowStore(database)
    for name in ("100% ÉTÉ", "客服 a_b", "axb\0"):
        store.add(name, content(name))
    found = {words: [each.name for each in store.search(words)] for words in ("%", "été 100", "a_b", "客", "'")}
    assert found == {"%": ["100% ÉTÉ"], "été 100": ["100% ÉTÉ"], "a_b": ["客服 a_b"], "客": ["客服 a_b"], "'": []}


awkward = some.text("\0\uffff01\\u%é", max_size=8)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(awkward, awkward | some.sampled_from([2.0, 10**30, -0.5, "12", None, True, {"b": 1, "a": ["\0", "\ud800"]}]))
def test_any_text_and_value_comes_back_as_it_was(database, name, value):
    store = NamedStore(database, "test")
    store.put(name, value)
    assert repr(store.all()) == repr({name: value})
    store.delete(name)


LATER = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9000", {earlier!r}

def upgrade():
    recreate = "always" if op.get_bind().dialect.name == "sqlite" else "auto"
    with op.batch_alter_table("flows", recreate=recreate) as flows:
        flows.add_column(sa.Column("colour", sa.Text()))
    op.execute({then!r})
"""


@pytest.mark.parametrize("works", [True, False])
def test_a_migration_follows_a_backup_and_is_all_or_nothing(database, database_url, tmp_path, monkeypatch, works):
    FlowStore(database).add("f", content("kept"))
    with database.transaction() as connection:
        earlier = schema.version(connection)
        connection.execute(metadata.tables["drafts"].insert().values(flow="f", text="refers to it", base={}))
    monkeypatch.setattr(schema, "MIGRATIONS", shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations"))
    later = LATER.format(earlier=earlier, then="SELECT 1" if works else "SELECT nonsense")
    (schema.MIGRATIONS / "versions" / "9000_later.py").write_text(later)
    if works:
        Database(database_url, tmp_path / "backups").close()
    else:
        with pytest.raises(StorageError, match="nonsense"):
            Database(database_url, tmp_path / "backups")
    with database.transaction() as connection:
        assert schema.version(connection) == ("9000" if works else earlier)
        assert ("colour" in connection.exec_driver_sql("SELECT * FROM flows").mappings().one()) == works
        assert connection.exec_driver_sql("SELECT text FROM drafts").scalar() == "refers to it"
    [backup] = (tmp_path / "backups").iterdir()
    with closing(sqlite3.connect(backup)) as saved:
        assert saved.execute("SELECT name, version_num FROM flows, alembic_version").fetchall() == [("kept", earlier)]
