"""Queries for looking back: pages of a flow's runs, and the values that a chat's runs kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select, tuple_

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

    def page(self, flow: str, most: int, before: Cursor | None = None, status: str | None = None) -> list[RunLine]:
        """A flow's runs, newest first, without those of its tests."""
        origin = runs.c.options["origin"].as_string()
        message = func.substr(runs.c.message, 1, _SHOWN_CHARACTERS)
        query = select(runs.c.id, runs.c.status, runs.c.started, runs.c.seconds, message, origin)
        query = query.add_columns(runs.c.options["only"].as_string())
        query = query.where(runs.c.flow == flow, func.coalesce(origin, "") != "test")
        if before:
            query = query.where(runs.c.started <= before[0], tuple_(runs.c.started, runs.c.id) < before)
        if status:
            # `|| ''` keeps SQLite on the flow's index rather than the one over every run of that status.
            query = query.where(runs.c.status + "" == status)
        tokens = func.sum(journal.c.input_tokens + journal.c.output_tokens)
        sums = select(
            journal.c.run, func.sum(journal.c.model_calls), tokens, func.sum(journal.c.detail["cost"].as_float())
        )
        with self.database.transaction() as connection:
            rows = connection.execute(query.order_by(runs.c.started.desc(), runs.c.id.desc()).limit(most)).all()
            sums = sums.where(journal.c.run.in_([row.id for row in rows]), journal.c.model_calls > 0)
            usage = {run: rest for run, *rest in connection.execute(sums.group_by(journal.c.run))}
        return [RunLine(*row, *usage.get(row.id, ())) for row in rows]

    def parts(self, flow: str, chat: str, part: str) -> list[dict[str, Any]]:
        """Every finished part of this name in a chat's runs, oldest first and without its output."""
        in_chat = select(runs.c.id).filter_by(flow=flow, chat=chat)
        query = select(*(journal.c[name] for name in ("run", "key", "started", "detail")))
        query = query.where(journal.c.run.in_(in_chat), journal.c.part == part, journal.c.status == "done")
        with self.database.transaction() as connection:
            return [dict(row) for row in connection.execute(query.order_by(journal.c.started)).mappings()]

    def outputs(self, places: Sequence[tuple[str, str]], part: str) -> list[Any]:
        """The part's output at each run and key."""
        with self.database.transaction() as connection:
            queries = (select(journal.c.output).filter_by(run=run, key=key, part=part) for run, key in places)
            return [connection.scalar(query) for query in queries]
