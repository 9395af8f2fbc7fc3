"""The use cases of a trial, which is one run of a whole test set. It belongs to the process, not to a page."""

import asyncio
import logging
import secrets
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

from builder.tree import Document
from flowloom.flows import Conflict
from flowloom.test_sets.cases import Cases
from flowloom.test_sets.checks import JUDGE, BadCases, read_rows
from flowloom.test_sets.report import Report
from flowloom.test_sets.routers import Routers
from flowloom.test_sets.running import AT_ONCE, Running, restored
from storage.database import StorageError
from storage.test_sets import Cells, Trial, TrialStore

if TYPE_CHECKING:
    from flowloom.studio import Studio

WITH_RUNS = 2
"""How many of a flow's latest trials keep each row's run."""
VERSIONS_KEPT = 10
"""For how many versions of a flow the latest whole trial is kept."""

_SHUT_DOWN = "Flowloom was shut down while the tests were running."


class Trials:
    def __init__(self, studio: "Studio") -> None:
        self._studio, self.store = studio, TrialStore(studio.database)
        self._live: dict[str, Running] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._starting = asyncio.Lock()
        self.report = lru_cache(4)(self._report)

    async def start(self, flow_id: str) -> Trial:
        """Run a saved flow's own table. If a row does not fit the flow, nothing runs."""
        async with self._starting:
            if any(trial.status == "running" for trial in await asyncio.to_thread(self.latest, flow_id)):
                raise Conflict("This flow's tests are running already.")
            table = await asyncio.to_thread(self._studio.part(Cases).all, flow_id)
            rows = [(number, cells) for number, cells in enumerate(table.values(), 1) if cells]
            return (await self.start_rows(flow_id, rows, origin="page")).trial

    async def start_rows(
        self,
        flow: str,
        rows: Sequence[tuple[int, Cells]],
        *,
        document: Document | None = None,
        origin: Literal["page", "command"] = "command",
        at_once: int = AT_ONCE,
    ) -> Running:
        running = await asyncio.to_thread(self._prepare, flow, document, rows, origin)
        self._live[running.trial.id] = running
        try:
            await self._studio.database.call(self.store.add, running.trial)
        except BaseException:
            del self._live[running.trial.id]
            raise
        task = asyncio.create_task(self._run(running, at_once))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return running

    def _prepare(self, flow: str, document: Document | None, rows: Sequence[tuple[int, Cells]], origin: str) -> Running:
        studio = self._studio
        if not rows:
            raise BadCases("There are no tests yet. Type some messages, or upload a table.")
        prepared = studio.programs.prepare(flow, document)
        plan = prepared.program.plan
        cases, judge = read_rows(rows, plan.header, Routers(plan)), None
        if judged := next((case for case in cases if "criterion" in case.cells), None):
            if not studio.connections.model_names():
                cure = "Connect one on the Connections page or with `flowloom model use`, or empty that column."
                raise BadCases(f"Row {judged.row} has a criterion, which takes a chat model to judge. {cure}")
            judge = studio.programs.prepare(prepared.flow, JUDGE)
        saved = prepared.flow if studio.flows.store.revision(prepared.flow) else None
        me = studio.runs.owners.presence.me
        trial = Trial(secrets.token_hex(8), saved, origin, prepared.snapshot, me, time.time(), len(cases))
        return Running(studio.runs, self.store, trial, prepared, judge, cases)

    async def _run(self, running: Running, at_once: int) -> None:
        try:
            await running.run(at_once)
        finally:
            del self._live[running.trial.id]
            running.ended.set()
        await self._tidy(running.trial)

    async def wait(self) -> None:
        """Until this process's trials have ended, and what they make out of date has been removed."""
        while self._tasks:
            await asyncio.wait(self._tasks)

    async def stop(self, trial_id: str) -> None:
        """The rows that have finished keep their results. Another process's trial ends when that notices."""
        if running := self._live.get(trial_id):
            await running.stop()
            await running.ended.wait()
        await self._studio.database.call(self.store.stop, trial_id)

    def latest(self, flow_id: str | None, origin: str = "page") -> list[Trial]:
        """A flow's trials, newest first. It blocks."""
        presence, live = self._studio.runs.owners.presence, set(self._live)
        trials = self.store.all(flow_id, origin)
        for at, trial in enumerate(trials):
            if trial.status != "running" or trial.id in live or trial.id in self._live:
                continue
            if trial.owner == presence.me or not presence.alive(trial.owner):
                error = "The results could not all be saved." if trial.owner == presence.me else _SHUT_DOWN
                self.store.stop(trial.id, error)
                trials[at] = replace(trial, status="stopped", error=error)
        return trials

    def hold_up(self, trial_id: str) -> str:
        return running.hold_up() if (running := self._live.get(trial_id)) else ""

    def _report(self, trial: Trial) -> Report:
        """It blocks."""
        verdicts = [verdict for verdict in map(restored, self.store.verdicts(trial.id)) if verdict.passed is not None]
        return Report(trial, Routers(self._studio.programs.pinned(trial.snapshot).plan), verdicts)

    async def _tidy(self, ended: Trial) -> None:
        call = self._studio.database.call
        try:
            trials = [each for each in await call(self.latest, ended.flow, ended.origin) if each.status != "running"]
            whole = [trial for trial in trials if trial.status == "done" and trial.origin == "page"]
            versions = list(dict.fromkeys(trial.snapshot for trial in whole))[:VERSIONS_KEPT]
            kept = {next(trial.id for trial in whole if trial.snapshot == version) for version in versions}
            for trial in trials[WITH_RUNS:]:
                while await call(self.store.remove_runs, trial.id):
                    pass
                if trial.id not in kept:
                    await call(self.store.remove, trial.id)
        except StorageError as error:
            logging.getLogger(__name__).warning("%s", error)

    async def aclose(self) -> None:
        for running in list(self._live.values()):
            running.trial = replace(running.trial, error=_SHUT_DOWN)
            await running.stop()
            await running.ended.wait()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)


def baseline(trials: Sequence[Trial]) -> Trial | None:
    """What to compare the first of these with: the last whole trial of another version, or else of this one."""
    whole = [trial for trial in trials[1:] if trial.status == "done"]
    return next((trial for trial in whole if trial.snapshot != trials[0].snapshot), whole[0] if whole else None)
