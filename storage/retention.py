"""Removes old runs, and then whatever only they needed."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Column, ColumnElement, Table, exists, select, tuple_

from storage.database import Database
from storage.tables import chat_values, chats, journal, metadata, runs, snapshots

_BATCH = 100


def remove_before(database: Database, moment: float) -> Iterator[int]:
    """Works in short transactions, and after each yields how many runs that one removed.

    A run that is going on or waiting stays, as does one that a table refers to without `ondelete`, and a snapshot
    that anything refers to.
    """
    active = exists().where(journal.c.run == runs.c.id, journal.c.started + journal.c.seconds >= moment)
    old = [runs.c.started < moment, runs.c.status.not_in(["running", "waiting"]), ~active]
    yield from _remove(database, runs, [*old, *_unused(runs.c.id)])
    no_turns = ~exists().where(runs.c.flow == chats.c.flow, runs.c.chat == chats.c.name)
    no_chat = ~exists().where(runs.c.flow == chat_values.c.flow, runs.c.chat == chat_values.c.chat)
    for table, which in ((chats, [no_turns]), (chat_values, [no_chat]), (snapshots, _unused(snapshots.c.digest))):
        yield from (0 for _ in _remove(database, table, which))


def _unused(key: Column[Any]) -> list[ColumnElement[bool]]:
    references = [each for table in metadata.sorted_tables for each in table.foreign_keys if each.column is key]
    return [~exists().where(each.parent == key) for each in references if key.table is snapshots or not each.ondelete]


def _remove(database: Database, table: Table, which: list[ColumnElement[bool]]) -> Iterator[int]:
    key = tuple_(*table.primary_key)
    query = select(*table.primary_key).where(*which).order_by(*table.primary_key).limit(_BATCH)
    found: list[tuple[Any, ...]] = []
    while True:
        with database.transaction() as connection:
            found = [tuple(row) for row in connection.execute(query.where(key > found[-1]) if found else query)]
        if not found:
            return
        with database.transaction() as connection:
            removed = connection.execute(table.delete().where(key >= found[0], key <= found[-1], *which)).rowcount
        yield removed
