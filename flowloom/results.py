"""What a run reports: the object that `--json` prints and the API returns."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Literal

from pydantic import BaseModel

from builder.engine.program import Program
from builder.header import BadInput
from nodes_library.documents.answers import files_given
from nodes_library.journal import Entry, Journal
from nodes_library.questions import Question
from nodes_library.values import check_output
from storage.runs import StoredRun

RunStatus = Literal["running", "done", "waiting", "rejected", "stopped", "failed"]
OPEN = ("running", "waiting")
"""The statuses in which a run's questions can be answered."""


class Usage(BaseModel):
    model_calls: int
    input_tokens: int
    output_tokens: int


class OpenQuestion(Question):
    id: str
    step: str


class RunResult(BaseModel):
    run: str
    status: RunStatus
    output: Any
    state: dict[str, Any]
    usage: Usage
    error: str | None
    waiting: list[OpenQuestion]
    replies: list[str]
    """What `reply` steps showed along the way."""
    files: list[dict[str, Any]]
    """The files that the run gives its user, each with `file` (its id), `name`, `type` and `size`."""
    thread: str


def question_id(entry: Entry) -> str:
    return f"{entry.key}:{entry.part}"


def open_questions(entries: Iterable[Entry]) -> list[OpenQuestion]:
    """The unanswered questions, oldest first."""
    asking = [entry for entry in entries if entry.status == "waiting" and "question" in entry.detail]
    asking.sort(key=lambda entry: entry.started)
    return [OpenQuestion(id=question_id(entry), step=entry.step, **entry.detail["question"]) for entry in asking]


def result_of(run: StoredRun, program: Program, journal: Journal) -> RunResult:
    entries = list(journal.entries.values())
    usage = {name: sum(getattr(entry, name) for entry in entries) for name in Usage.model_fields}
    return RunResult.model_validate(
        {
            "run": run.id,
            "status": run.status,
            "output": run.output,
            "state": program.state(journal),
            "usage": usage,
            "error": run.error,
            "waiting": open_questions(entries) if run.status in OPEN else [],
            "replies": [entry.detail["said"] for entry in entries if "said" in entry.detail],
            "files": files_given(run.output, entries, run.options.get("files", ())),
            "thread": run.chat,
        }
    )


def edited_value(question: Question, typed: str) -> Any:
    """What a person typed as their answer: text where the question's value is text, and JSON otherwise."""
    if question.kind == "cut_off" and typed.lstrip().startswith(("{", "[")):
        # Later steps may read the fields of what the other end would have answered.
        with suppress(ValueError, RecursionError):
            return check_output(json.loads(typed))
    if question.value is None or isinstance(question.value, str):
        return typed
    try:
        return check_output(json.loads(typed))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"The edited value must be JSON, like the one it replaces: {error}.") from None
