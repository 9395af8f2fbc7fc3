"""Chats: their list, the values that they keep, and their earlier turns."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, select

from storage.database import Database, upsert
from storage.runs import StoredRun, hold
from storage.tables import chat_values, chats, journal, runs

_VALUES = select(chat_values.c.name, chat_values.c.value).where(
    chat_values.c.flow == bindparam("flow"), chat_values.c.chat == bindparam("chat")
)
_TURNS = select(runs.c.id, runs.c.message, runs.c.output).filter_by(flow=bindparam("flow"), chat=bindparam("chat"))
# `|| ''` keeps SQLite on the chat's index rather than the one over every finished run.
_ANSWERED = _TURNS.where(runs.c.started < bindparam("before"), runs.c.status + "" == "done")
_LAST_ANSWERED = _ANSWERED.order_by(runs.c.started.desc()).limit(bindparam("most"))
_OF_STEP = select(journal.c.run, journal.c.key, journal.c.detail).filter_by(step=bindparam("step"), part="")
_DETAILS = _OF_STEP.where(journal.c.run.in_(bindparam("runs", expanding=True))).order_by(journal.c.started)


@dataclass(frozen=True)
class ChatSummary:
    name: str
    title: str
    updated: float


@dataclass(frozen=True)
class StoredTurn:
    message: str
    output: Any
    details: dict[str, dict[str, Any]]
    """The trace details of one step in that run, by journal key."""


class ChatStore:
    def __init__(self, database: Database) -> None:
        self.database = database

    def latest(self, flow: str, most: int) -> list[ChatSummary]:
        query = select(chats.c.name, chats.c.title, chats.c.updated).where(chats.c.flow == flow)
        with self.database.transaction() as connection:
            return [ChatSummary(*row) for row in connection.execute(query.order_by(chats.c.updated.desc()).limit(most))]

    def delete(self, flow: str, chat: str) -> None:
        with self.database.transaction() as connection:
            connection.execute(chats.delete().filter_by(flow=flow, name=chat))
            for table in (runs, chat_values):
                connection.execute(table.delete().filter_by(flow=flow, chat=chat))

    def values(self, flow: str, chat: str) -> dict[str, Any]:
        with self.database.transaction() as connection:
            return {name: value for name, value in connection.execute(_VALUES, {"flow": flow, "chat": chat})}

    def keep(self, run: StoredRun, name: str, value: Any) -> bool:
        """False if this attempt of the run is not its latest."""
        row = {"flow": run.flow, "chat": run.chat, "name": name, "value": value}
        with self.database.transaction(exclusive=not self.database.is_postgres) as connection:
            if latest := hold(connection, run) is not None:
                connection.execute(upsert(chat_values), row)
        return latest

    def turns(self, flow: str, chat: str, before: float, step: str, most: int) -> list[StoredTurn]:
        """The last answered turns that started before a moment, oldest first."""
        with self.database.transaction() as connection:
            rows = connection.execute(
                _LAST_ANSWERED, {"flow": flow, "chat": chat, "before": before, "most": most}
            ).all()
            turns = {run: StoredTurn(message, output, {}) for run, message, output in reversed(rows)}
            for run, key, detail in connection.execute(_DETAILS, {"step": step, "runs": list(turns)}):
                turns[run].details[key] = detail
        return list(turns.values())
