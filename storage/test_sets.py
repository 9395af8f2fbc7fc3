"""Each flow's table of test messages, and the results of running it."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, func, or_, select

from storage.database import Database, upsert
from storage.tables import flows, runs
from storage.tables.test_sets import cases, trials, verdicts

Cells = dict[str, str]
"""Column to text, without the empty cells."""

_RUNS_AT_ONCE = 100


class TooMany(Exception):
    """The table would have more rows than allowed. Nothing was changed."""


class CaseStore:
    def __init__(self, database: Database) -> None:
        self.database = database

    def all(self, flow: str) -> dict[int, Cells]:
        """By id, in the table's order."""
        query = select(cases.c.id, cases.c.cells).filter_by(flow=flow).order_by(cases.c.id)
        with self.database.transaction() as connection:
            return {case: cells for case, cells in connection.execute(query)}

    def change(
        self, flow: str, added: Sequence[Cells], changed: Mapping[int, Cells], removed: Iterable[int], most: int
    ) -> list[int] | None:
        """All of it or none. Returns the new rows' ids, or None if there is no such flow."""
        own = cases.c.flow == flow
        with self.database.transaction(exclusive=True) as connection:
            if not connection.scalar(select(flows.c.id).filter_by(id=flow)):
                return None
            # From the clock, so that a new row never takes the id of a deleted one that another tab still shows.
            first = max(time.time_ns() // 1000, (connection.scalar(select(func.max(cases.c.id)).where(own)) or 0) + 1)
            if gone := [{"case": case} for case in removed]:
                connection.execute(cases.delete().where(own, cases.c.id == bindparam("case")), gone)
            new = dict(enumerate(added, first))
            if written := [{"flow": flow, "id": case, "cells": cells} for case, cells in {**changed, **new}.items()]:
                connection.execute(upsert(cases), written)
            if new and (connection.scalar(select(func.count()).select_from(cases).where(own)) or 0) > most:
                raise TooMany
        return list(new)


@dataclass(frozen=True)
class Trial:
    id: str
    flow: str | None
    origin: str
    snapshot: str
    owner: str
    started: float
    total: int
    status: str = "running"
    """Then "done" or "stopped"."""
    seconds: float = 0.0
    finished: int = 0
    passed: int = 0
    error: str | None = None


class TrialStore:
    def __init__(self, database: Database) -> None:
        self.database = database

    def add(self, trial: Trial) -> None:
        with self.database.transaction() as connection:
            connection.execute(trials.insert(), vars(trial))

    def all(self, flow: str | None, origin: str) -> list[Trial]:
        """Newest first."""
        query = trials.select().filter_by(flow=flow, origin=origin).order_by(trials.c.started.desc())
        with self.database.transaction() as connection:
            return [Trial(**row) for row in connection.execute(query).mappings()]

    def advance(self, trial: Trial, new: Sequence[dict[str, Any]]) -> bool:
        """Store more verdicts, and how the trial stands. False if it has been stopped or removed."""
        this = trials.update().filter_by(id=trial.id)
        counts = this.values(seconds=trial.seconds, finished=trial.finished, passed=trial.passed)
        with self.database.transaction() as connection:
            if connection.execute(counts).rowcount and new:
                connection.execute(verdicts.insert(), [{"trial": trial.id, **verdict} for verdict in new])
            ending = this.filter_by(status="running").values(status=trial.status, error=trial.error)
            return bool(connection.execute(ending).rowcount)

    def stop(self, trial_id: str, error: str | None = None) -> None:
        change = trials.update().filter_by(id=trial_id, status="running").values(status="stopped", error=error)
        with self.database.transaction() as connection:
            connection.execute(change)

    def verdicts(self, trial_id: str) -> list[dict[str, Any]]:
        query = select(verdicts.c.row, verdicts.c.run, verdicts.c.judge_run, verdicts.c.content)
        with self.database.transaction() as connection:
            rows = connection.execute(query.filter_by(trial=trial_id).order_by(verdicts.c.row))
            return [dict(row) for row in rows.mappings()]

    def remove_runs(self, trial_id: str) -> bool:
        """Remove some of a trial's runs, in one short transaction. False when none is left to remove."""
        resting = runs.c.status.not_in(["running", "waiting"])
        used = or_(runs.c.id == verdicts.c.run, runs.c.id == verdicts.c.judge_run)
        query = select(runs.c.id).join_from(verdicts, runs, used).where(verdicts.c.trial == trial_id, resting)
        with self.database.transaction() as connection:
            found = connection.scalars(query.limit(_RUNS_AT_ONCE)).all()
        with self.database.transaction() as connection:
            return bool(found and connection.execute(runs.delete().where(runs.c.id.in_(found), resting)).rowcount)

    def remove(self, trial_id: str) -> None:
        with self.database.transaction() as connection:
            connection.execute(trials.delete().filter_by(id=trial_id))
