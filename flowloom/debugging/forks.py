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
from nodes_library.services import Chat, Turn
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


def trace_of(history: History, run: StoredRun) -> Trace:
    journal, fork = history.journal(run.id), fork_of(run)
    entries = list(journal.entries.values())
    if fork is None:
        kept = _chat_around(history, run, entries)
    else:
        original = history.runs.get(fork.original)
        kept = KeptValues(_first_values(history, original) if original else {}, entries)
    files = run.options.get("files", [])
    return Trace(history.programs.pinned(run.snapshot), journal, run.message, run.inputs, kept, files)


def _first_values(history: History, run: StoredRun) -> dict[str, Any]:
    if run.chat == run.id:
        return {}
    entries = history.entries(run.id)
    return _chat_around(history, run, entries).at(_began(run, entries))


def _began(run: StoredRun, entries: list[Entry]) -> float:
    """A run may have stood in line behind the chat's message before it."""
    return min((entry.started for entry in entries), default=run.started)


def _chat_around(history: History, run: StoredRun, entries: list[Entry]) -> KeptValues:
    """Today's values wound back to the run's start, and each change from there to its end, whichever run made it."""
    values = history.chats.values(run.flow, run.chat) if run.chat != run.id else {}
    if not values:
        return KeptValues({}, entries)
    began = _began(run, entries)
    ended = max((entry.started + entry.seconds for entry in entries), default=began)
    lists, last, changed, meanwhile = RunLists(history.runs.database), {}, set(), []
    for row in lists.parts(run.flow, run.chat, KEPT):
        if not (name := kept_name(row["key"], row["detail"])):
            continue
        if row["started"] < began:
            last[name] = row
            continue
        changed.add(name)
        if row["started"] <= ended and row["run"] != run.id:
            meanwhile.append(row)
    rows = [*(row for name, row in last.items() if name in changed), *meanwhile]
    outputs = lists.outputs([(row["run"], row["key"]) for row in rows], KEPT)
    others = [
        Entry(row["key"], "", KEPT, "done", output, row["detail"], row["started"])
        for row, output in zip(rows, outputs, strict=True)
    ]
    return KeptValues({name: value for name, value in values.items() if name not in changed}, [*others, *entries])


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
    values = KeptValues(_first_values(history, original), run.journal.entries.values()).at(inf)
    run = replace(run, chat=_ForkedChat(StoredChat(history.chats, original, {}), values))
    if run.only:
        return run
    trace, plan = trace_of(history, parent), history.programs.pinned(stored.snapshot).plan
    likeness = Likeness(trace.program.plan, plan)
    return replace(
        run, earlier=Earlier(parent.id, trace, likeness, Spot.of(plan, fork.start), fork.edited, fork.keep_laps)
    )
