"""Puts a run's questions to the caller as LangGraph interrupts, and reads the answers."""

from typing import Any

from langgraph.types import interrupt
from pydantic import ValidationError

from nodes_library.journal import Entry, Journal
from nodes_library.questions import Answer

_WORDS = {"yes": True, "y": True, "approve": True, "no": False, "n": False, "reject": False}
_HOW = {
    "approval": 'Resume with True, False or {"approved": True, "value": EDITED, "comment": TEXT}.',
    "tool": 'Resume with True, False or {"approved": True, "value": {ARGUMENTS}, "comment": TEXT}.',
    "cut_off": 'Resume with True to do it again, {"approved": True, "value": RESULT} to go on without, or False.',
    "ask": "Resume with the reply as text, or with False to decline.",
}


def open_questions(journal: Journal) -> list[Entry]:
    asking = [entry for entry in journal.entries.values() if entry.status == "waiting" and "question" in entry.detail]
    return sorted(asking, key=lambda entry: entry.started)


def ask(entry: Entry) -> None:
    """Interrupts until the answer is one that can be read. An unclear one never counts as an approval."""
    question = {"step": entry.step, **entry.detail["question"]}
    answer = _read(question["kind"], interrupt(question))
    while answer is None:
        answer = _read(question["kind"], interrupt(question | {"problem": _HOW[question["kind"]]}))
    settle(entry, answer)


def settle(entry: Entry, answer: Answer) -> None:
    entry.status, entry.output = "done", answer.model_dump()


def _read(kind: str, given: Any) -> Answer | None:
    if isinstance(given, bool):
        given = {"approved": given}
    elif kind == "ask" and not (isinstance(given, dict) and "approved" in given):
        given = {"approved": True, "value": given}
    elif isinstance(given, str):
        given = {"approved": _WORDS.get(given.strip().lower())}
    if not (isinstance(given, dict) and "approved" in given and set(given) <= set(Answer.model_fields)):
        return None
    try:
        answer = Answer.model_validate(given)
    except ValidationError:
        return None
    unanswered = kind == "ask" and answer.approved and answer.value is None
    return None if unanswered or (kind == "tool" and not isinstance(answer.value, dict | None)) else answer
