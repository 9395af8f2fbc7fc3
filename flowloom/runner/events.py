"""Turns journal entries into the events that a watcher of a run sees, live or afterwards."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from builder.engine.program import Program
from builder.engine.run import SUBFLOW
from flowloom.results import open_questions
from nodes_library.journal import Entry

Event = dict[str, Any]


class Narrator:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._tokens: Counter[str] = Counter()

    def replay(self, entries: Iterable[Entry]) -> Iterator[Event]:
        for entry in sorted(entries, key=lambda entry: (entry.started + entry.seconds, not entry.part)):
            yield from self.tell(entry)

    def tell(self, entry: Entry) -> Iterator[Event]:
        if entry.status != "running":
            self._tokens[entry.key] += entry.input_tokens + entry.output_tokens
        for question in open_questions([entry]):
            yield {"type": "question", **question.model_dump()}
        if "said" in entry.detail:
            yield {"type": "reply", "step": entry.step, "text": entry.detail["said"]}
        if SUBFLOW in entry.key:
            return
        if not entry.part:
            yield self._step(entry)
        elif entry.part == "route" and entry.status == "done" and self.program.plan.by_id[entry.step].chains:
            picked = list(entry.output["picked"])
            route = {"picked": picked, "why": entry.output["why"]}
            yield {"type": "step", "step": entry.step, "status": "running", "route": route}
            for place in self.program.skipped_by(self.program.plan.by_id[entry.step], picked):
                yield {"type": "step", "step": place.id, "status": "skipped"}

    def _step(self, entry: Entry) -> Event:
        event: Event = {"type": "step", "step": entry.step, "status": entry.status}
        if entry.status != "running":
            event["seconds"] = entry.seconds
            if tokens := self._tokens.pop(entry.key, 0):
                event["tokens"] = tokens
        if error := entry.detail.get("error"):
            event["error"] = error
        return event
