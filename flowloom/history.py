"""Reads what is stored of runs and chats."""

from flowloom.flows import NotFound
from flowloom.results import OpenQuestion, RunResult, open_questions, result_of
from flowloom.runner.programs import Programs
from nodes_library.journal import Entry, Journal
from storage.chats import ChatStore
from storage.runs import RunStore, StoredRun


class History:
    def __init__(self, runs: RunStore, chats: ChatStore, programs: Programs) -> None:
        self.runs, self.chats, self.programs = runs, chats, programs

    def run(self, run_id: str) -> StoredRun:
        if run := self.runs.get(run_id):
            return run
        raise NotFound(f"There is no run '{run_id}'. Check the id, and that FLOWLOOM_HOME is the same as when it ran.")

    def entries(self, run_id: str, status: str | None = None) -> list[Entry]:
        return [Entry(**row) for row in self.runs.entries(run_id, status)]

    def journal(self, run_id: str) -> Journal:
        return Journal(self.entries(run_id))

    def questions(self, run_id: str) -> list[OpenQuestion]:
        return open_questions(self.entries(run_id, "waiting"))

    def result(self, run_id: str) -> RunResult:
        run = self.run(run_id)
        return result_of(run, self.programs.pinned(run.snapshot), self.journal(run_id))
