import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from storage.database import Database, StorageError
from storage.flows import FlowContent, FlowStore
from storage.tables import metadata


def opened(path):
    return Database(f"sqlite:///{path}")


def content(name):
    return FlowContent(name, "", 0, {"name": name})


def test_the_migrations_make_exactly_the_declared_tables(tmp_path):
    with opened(tmp_path / "db").transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_newer_database_is_refused_and_left_alone(tmp_path):
    opened(tmp_path / "db").close()
    with sqlite3.connect(tmp_path / "db") as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StorageError, match="newer Flowloom"):
        opened(tmp_path / "db")


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    (tmp_path / "db").write_text("my notes " * 100)
    with pytest.raises(StorageError, match="not a database"):
        opened(tmp_path / "db")
    assert (tmp_path / "db").read_text() == "my notes " * 100


def test_of_saves_over_one_revision_exactly_one_lands(tmp_path):
    store = FlowStore(opened(tmp_path / "db"))
    store.add("f", content("start"))
    with ThreadPoolExecutor(8) as pool:
        landed = [saved for saved in pool.map(lambda n: store.replace("f", content(str(n)), 1), range(8)) if saved]
    assert landed == [store.get("f")]


def test_search_takes_its_words_as_text(tmp_path):
    store = FlowStore(opened(tmp_path / "db"))
    for name in ("100% ÉTÉ", "客服 a_b", "axb"):
        store.add(name, content(name))
    found = {words: [each.name for each in store.search(words)] for words in ("%", "été 100", "a_b", "客", "'")}
    assert found == {"%": ["100% ÉTÉ"], "été 100": ["100% ÉTÉ"], "a_b": ["客服 a_b"], "客": ["客服 a_b"], "'": []}
