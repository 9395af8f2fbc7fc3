"""One trial while it goes on: its rows run several at once, and their verdicts are stored as they come."""

import asyncio
import logging
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from builder.engine.step_run import reason
from builder.header import BadInput
from flowloom.results import RunResult
from flowloom.runner import Overloaded
from flowloom.runner.options import RunOptions
from flowloom.runner.programs import Prepared
from flowloom.runner.runs import Runs
from flowloom.test_sets.checks import Case, Verdict, judge_message, unfinished, wrong_answers, wrong_routes
from flowloom.test_sets.routers import Routers
from nodes_library.documents.answers import in_words
from nodes_library.errors import FlowloomError
from nodes_library.journal import Journal
from nodes_library.values import as_text, shorten
from storage.database import StorageError
from storage.test_sets import Trial, TrialStore

AT_ONCE = 8
LONGEST_KEPT = 32_000
"""How much of an answer is stored with its verdict. A spreadsheet's cell holds little more."""

_OPTIONS = RunOptions(origin="test", scratch_shop=True)
_SAVE_SECONDS = 0.3


class _Stopped(Exception):
    pass


class Running:
    def __init__(
        self, runs: Runs, store: TrialStore, trial: Trial, flow: Prepared, judge: Prepared | None, cases: list[Case]
    ) -> None:
        self.trial, self.routers = trial, Routers(flow.program.plan)
        self.verdicts: list[Verdict] = []
        """With whole answers. Only a trial from the command line keeps them."""
        self.ended = asyncio.Event()
        self._runs, self._store, self._flow, self._judge, self._cases = runs, store, flow, judge, cases
        self._unsaved: list[Verdict] = []
        self._going: set[str] = set()
        self._stopping = False

    async def run(self, at_once: int) -> None:
        rows, began = iter(self._cases), time.monotonic()
        lanes = {asyncio.create_task(self._lane(rows)) for _ in range(at_once)}
        while lanes:
            _, lanes = await asyncio.wait(lanes, timeout=_SAVE_SECONDS)
            status = "running" if lanes else "done" if self.trial.finished == self.trial.total else "stopped"
            self.trial = replace(self.trial, status=status, seconds=time.monotonic() - began)
            new, self._unsaved = self._unsaved, []
            try:
                if not await self._store.database.call(self._store.advance, self.trial, [*map(stored, new)]):
                    await self.stop()
            except Exception as error:
                await self._give_up(error)

    async def stop(self) -> None:
        """Start no more rows, and end the runs in flight. Nothing is cancelled, so no run is lost track of."""
        self._stopping = True
        await asyncio.gather(*map(self._runs.stop, self._going), return_exceptions=True)

    def hold_up(self) -> str:
        """What a row's step has to say while it works, such as how far a model's download is. It blocks."""
        going = (self._runs.picture(run_id) for run_id in list(self._going))
        return next((text for picture in going for text in picture.progress.values()), "")

    async def _give_up(self, error: Exception) -> None:
        if not isinstance(error, StorageError):
            logging.getLogger(__name__).error("The tests hit an unexpected error", exc_info=error)
        self.trial = replace(self.trial, error=str(error) if isinstance(error, StorageError) else reason(error))
        await self.stop()

    async def _lane(self, rows: Iterator[Case]) -> None:
        while not self._stopping and (case := next(rows, None)):
            verdict, began = Verdict(case.row, case.cells, case.expected), time.monotonic()
            try:
                verdict.problems = await self._problems(case, verdict)
                verdict.passed = not verdict.problems
            except _Stopped:
                pass
            except Exception as error:
                await self._give_up(error)
            verdict.seconds = round(time.monotonic() - began, 3)
            self._unsaved.append(verdict)
            if verdict.passed is not None:
                trial = self.trial
                self.trial = replace(trial, finished=trial.finished + 1, passed=trial.passed + verdict.passed)
                if trial.origin == "command":
                    self.verdicts.append(verdict)

    async def _problems(self, case: Case, verdict: Verdict) -> list[str]:
        try:
            verdict.run = await self._start(self._flow, verdict.input, case.inputs)
        except BadInput as error:
            return [str(error)]
        journal: Journal | None = self._runs.live.get(verdict.run)
        result = await self._result(verdict.run, verdict)
        if journal is None:
            journal = await asyncio.to_thread(self._runs.history.journal, verdict.run)
        verdict.output, verdict.taken = result.output, self.routers.taken(journal.entries.values())
        problems = [*wrong_routes(verdict, self.routers)]
        if why := unfinished(result):
            return [why, *problems]
        problems += wrong_answers(case.cells, result.output)
        # A row that has failed already is not worth a model's time.
        if "criterion" in case.cells and not problems:
            return await self._judged(case, verdict)
        return problems

    async def _judged(self, case: Case, verdict: Verdict) -> list[str]:
        assert self._judge
        try:
            verdict.judge_run = await self._start(self._judge, judge_message(case.cells, verdict.output), {})
        except BadInput:
            return ["The answer is too long for a model to judge."]
        result = await self._result(verdict.judge_run, verdict)
        if why := unfinished(result):
            return [f"The answer could not be judged. {why}"]
        if result.output["grade"] == "pass":
            return []
        return [f"The judge says: {shorten(result.output['why'], 500) or 'it does not meet the criterion.'}"]

    async def _start(self, flow: Prepared, message: str, inputs: Mapping[str, Any]) -> str:
        while not self._stopping:
            try:
                return await self._runs.start(
                    flow.flow, message, snapshot=flow.snapshot, inputs=inputs, options=_OPTIONS
                )
            except Overloaded:
                await asyncio.sleep(_SAVE_SECONDS)
        raise _Stopped

    async def _result(self, run_id: str, verdict: Verdict) -> RunResult:
        self._going.add(run_id)
        try:
            if self._stopping:
                await self._runs.stop(run_id)
            result = await self._runs.wait(run_id)
            if result.status == "waiting":
                await self._runs.stop(run_id)
        except FlowloomError:  # The flow was removed for good, and its runs with it.
            self._stopping = True
            raise _Stopped from None
        finally:
            self._going.discard(run_id)
        verdict.count(result)
        if self._stopping and result.status == "stopped":
            raise _Stopped
        return result


def stored(verdict: Verdict) -> dict[str, Any]:
    answer = as_text(in_words(verdict.output) or verdict.output)
    content = vars(verdict) | {"output": answer if len(answer) <= LONGEST_KEPT else answer[:LONGEST_KEPT] + "…"}
    return {name: content.pop(name) for name in ("row", "run", "judge_run")} | {"content": content}


def restored(row: dict[str, Any]) -> Verdict:
    return Verdict(row["row"], run=row["run"], judge_run=row["judge_run"], **row["content"])
