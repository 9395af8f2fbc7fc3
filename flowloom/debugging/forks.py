"""Reads a stored run back as a trace, and sets a rerun in the past of the run that it was forked from."""

from dataclasses import dataclass, replace
from math import inf
from typing import Any

from pydantic import BaseModel

from builder.engine.kept_values import KEPT, KeptValues, kept_name
from builder.engine.likeness import Likeness
from builder.engine.run import Run
from builder.engine.shortcuts import Earlier
from builder.engine.spots import Spot
from builder.engine.trace import Trace
from flowloom.flows import NotFound
from flowloom.history import History
from flowloom.runner.live import StoredChat
from nodes_library.journal import Entry
from nodes_library.services import Chat, Services, Turn
from storage.run_lists import RunLists
from storage.runs import StoredRun


class Fork(BaseModel):
    """How a rerun differs from its parent. It is stored in the run's options."""

    original: str
    """The run at the root of a line of reruns, whose chat they all remember."""
    start: str
    edited: tuple[Any, ...] = ()
    keep_laps: bool = False


def fork_of(run: StoredRun) -> Fork | None:
    return Fork.model_validate(run.options["fork"]) if run.options.get("fork") else None


def ancestor(history: History, run_id: str) -> StoredRun:
    if run := history.runs.get(run_id):
        return run
    raise NotFound("The run that this one was forked from has been deleted. Send the message again.")


def trace_of(history: History, run: StoredRun, services: Services) -> Trace:
    journal, fork = history.journal(run.id), fork_of(run)
    entries = list(journal.entries.values())
    if fork is None:
        first, changes = _chat_from(history, run, entries)
        kept = KeptValues(first, changes or entries)
    else:
        original = history.runs.get(fork.original)
        kept = KeptValues(_chat_from(history, original)[0] if original else {}, entries)
    files = run.options.get("files", [])
    return Trace(history.programs.pinned(run.snapshot), journal, run.message, run.inputs, kept, files, services)


def _chat_from(
    history: History, run: StoredRun, entries: list[Entry] | None = None
) -> tuple[dict[str, Any], list[Entry]]:
    """The chat's values wound back to the run's start, and each change since, whichever run made it."""
    values = history.chats.values(run.flow, run.chat) if run.chat != run.id else {}
    if not values:
        return {}, []
    # A run may have stood in line behind the chat's message before it.
    began = min((entry.started for entry in entries or history.entries(run.id)), default=run.started)
    rows = RunLists(history.runs.database).parts_since(run.flow, run.chat, KEPT, began)
    changes = [Entry(**{name: value for name, value in row.items() if name != "run"}) for row in rows]
    for change in reversed(changes):
        if name := kept_name(change.key, change.detail):
            if "replaced" in change.detail:
                values[name] = change.detail["replaced"]
            else:
                values.pop(name, None)
    return values, changes


@dataclass
class _ForkedChat:
    """The original's chat as it was then. What the rerun keeps stays in its own journal."""

    original: Chat
    values: dict[str, Any]

    async def keep(self, name: str, value: Any) -> None:
        self.values[name] = value

    async def turns(self, step: str, most: int) -> list[Turn]:
        return await self.original.turns(step, most)


def as_fork(history: History, stored: StoredRun, run: Run) -> Run:
    """The engine's run, given its parent's journal and chat. It blocks."""
    fork = fork_of(stored)
    if fork is None:
        return run
    parent, original = ancestor(history, stored.options["parent"]), ancestor(history, fork.original)
    values = KeptValues(_chat_from(history, original)[0], run.journal.entries.values()).at(inf)
    run = replace(run, chat=_ForkedChat(StoredChat(history.chats, original, {}), values))
    if run.only:
        return run
    trace, plan = trace_of(history, parent, run.services), history.programs.pinned(stored.snapshot).plan
    likeness = Likeness(trace.program.plan, plan)
    return replace(
        run, earlier=Earlier(parent.id, trace, likeness, Spot.of(plan, fork.start), fork.edited, fork.keep_laps)
    )
