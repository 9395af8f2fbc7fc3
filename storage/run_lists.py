"""Queries for looking back: pages of a flow's runs, and the values that a chat's runs kept."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import JSON, ColumnElement, Text, cast, func, select, tuple_

from storage.database import Database
from storage.tables import journal, runs

Cursor = tuple[float, str]
"""A run's start and id. A page goes on from there, so that a late page costs no more than the first."""

_SHOWN_CHARACTERS = 300


@dataclass(frozen=True)
class RunLine:
    id: str
    status: str
    started: float
    seconds: float
    message: str
    """Only its beginning."""
    origin: str | None
    only: str | None
    model_calls: int = 0
    tokens: int = 0
    cost: float | None = None

    @property
    def cursor(self) -> Cursor:
        return self.started, self.id


class RunLists:
    def __init__(self, database: Database) -> None:
        self.database = database

    def _fields(self, column: ColumnElement[Any]) -> ColumnElement[Any]:
        """PostgreSQL reads no field of a JSON value that has a NUL anywhere in it."""
        if self.database.engine.dialect.name == "sqlite":
            return column
        return cast(func.replace(cast(column, Text), r"\u0000", r"\u0020"), JSON)

    def page(self, flow: str, most: int, before: Cursor | None = None, status: str | None = None) -> list[RunLine]:
        """A flow's runs, newest first, without those of its tests."""
        options, detail = self._fields(runs.c.options), self._fields(journal.c.detail)
        origin = options["origin"].as_string()
        message = func.substr(runs.c.message, 1, _SHOWN_CHARACTERS)
        query = select(runs.c.id, runs.c.status, runs.c.started, runs.c.seconds, message, origin)
        query = query.add_columns(options["only"].as_string())
        query = query.where(runs.c.flow == flow, func.coalesce(origin, "") != "test")
        if before:
            query = query.where(runs.c.started <= before[0], tuple_(runs.c.started, runs.c.id) < before)
        if status:
            # `|| ''` keeps SQLite on the flow's index rather than the one over every run of that status.
            query = query.where(runs.c.status + "" == status)
        tokens = func.sum(journal.c.input_tokens + journal.c.output_tokens)
        sums = select(journal.c.run, func.sum(journal.c.model_calls), tokens, func.sum(detail["cost"].as_float()))
        with self.database.transaction() as connection:
            rows = connection.execute(query.order_by(runs.c.started.desc(), runs.c.id.desc()).limit(most)).all()
            sums = sums.where(journal.c.run.in_([row.id for row in rows]), journal.c.model_calls > 0)
            usage = {run: rest for run, *rest in connection.execute(sums.group_by(journal.c.run))}
        return [RunLine(*row, *usage.get(row.id, ())) for row in rows]

    def parts_since(self, flow: str, chat: str, part: str, moment: float) -> list[dict[str, Any]]:
        """Every finished part of this name that a chat's runs began from that moment on, oldest first."""
        query = journal.select().filter_by(part=part, status="done").where(journal.c.started >= moment)
        query = query.where(journal.c.run.in_(select(runs.c.id).filter_by(flow=flow, chat=chat)))
        with self.database.transaction() as connection:
            return [dict(row) for row in connection.execute(query.order_by(journal.c.started)).mappings()]
