"""A stored run opened for reading: its steps in order, what they used, and the state after each."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import inf, nextafter
from typing import TYPE_CHECKING, Any

from builder.engine.likeness import Likeness, read, reads
from builder.engine.run import SUBFLOW
from builder.engine.shortcuts import BLOCKS
from builder.engine.trace import NotReached, Trace
from builder.plan import Plan
from builder.tree import Document
from flowloom.debugging.forks import fork_of, trace_of
from flowloom.runner.events import Event, Narrator
from nodes_library.journal import Entry
from nodes_library.values import shorten
from storage.database import Database
from storage.requests import messages_field, whole_request
from storage.run_lists import RunLists
from storage.runs import StoredRun

if TYPE_CHECKING:
    from flowloom.studio import Studio

_KEPT_OPEN = 8


@dataclass(frozen=True)
class Spent:
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """None when no call had a price."""

    @classmethod
    def on(cls, entries: Iterable[Entry]) -> "Spent":
        calls = [entry for entry in entries if entry.model_calls]
        costs = [entry.detail["cost"] for entry in calls if "cost" in entry.detail]
        sent, received = sum(each.input_tokens for each in calls), sum(each.output_tokens for each in calls)
        return cls(sum(each.model_calls for each in calls), sent, received, sum(costs) if costs else None)


def finished_at(entry: Entry) -> float:
    return entry.started + entry.seconds


class OpenRun:
    def __init__(self, run: StoredRun, trace: Trace, database: Database) -> None:
        self.run, self.trace, self.plan, self._database = run, trace, trace.program.plan, database
        self.fork = fork_of(run)
        self.hide = trace.program.masking.hide
        """Outputs are exact, for reruns. Whatever is shown of them goes through this."""
        self.entries = list(trace.journal.entries.values())

    @cached_property
    def steps(self) -> list[Entry]:
        """The flow's own steps, once for each item and round, in the order in which they came to rest."""
        own = (entry for entry in self.entries if not entry.part and SUBFLOW not in entry.key)
        return sorted(own, key=lambda entry: (finished_at(entry), -len(self.plan.by_id[entry.step].line)))

    @cached_property
    def as_drawn(self) -> list[Entry]:
        """The same entries, a block before its steps, in an order that does not depend on their timing."""

        def position(entry: Entry) -> list[tuple[int, int, int]]:
            spot = self.trace.spot(entry.key)
            laps = (spot.numbers.get(each.parent.id, 0) if each.parent else 0 for each in spot.place.line)
            return [(lap, each.chain, each.position) for lap, each in zip(laps, spot.place.line, strict=True)]

        return sorted(self.steps, key=position)

    @cached_property
    def position(self) -> dict[str, int]:
        return {entry.key: index for index, entry in enumerate(self.steps)}

    @cached_property
    def _laps(self) -> dict[str, list[Entry]]:
        laps: dict[str, list[Entry]] = {}
        for entry in self.as_drawn:
            laps.setdefault(entry.step, []).append(entry)
        return laps

    def laps(self, step_id: str) -> list[Entry]:
        """A step's entries, by item and round."""
        return self._laps.get(step_id, [])

    def telling(self, step_id: str) -> Entry | None:
        """The one to show first: where the step did not finish, or else its last."""
        laps = self.laps(step_id)
        return next((entry for entry in laps if entry.status != "done"), laps[-1] if laps else None)

    def spent(self, key: str | None = None) -> Spent:
        """By the whole run, or by one step with all that is inside it."""
        if key is None:
            return Spent.on(self.entries)
        spot = self.trace.spot(key)
        if spot.place.type not in BLOCKS:
            return Spent.on(self.trace.work(key))
        paid = (entry for entry in self.entries if entry.model_calls)
        return Spent.on(each for each in paid if self.trace.spot(each.key.partition(SUBFLOW)[0]).order(spot) == "at")

    def given(self, key: str) -> dict[str, Any]:
        """The value of each name that the step read, or else what arrived at it."""
        spot = self.trace.spot(key)
        try:
            names = self.trace.names(spot)
        except NotReached:
            return {}
        given = {}
        for reference in reads(self.plan.nodes[spot.place]):
            if reference.name in names:
                whole = names[reference.name]
                value = read({reference.name: whole}, reference)
                given[reference.name if value is whole else f"{reference.name}.{reference.part}"] = value
        return given or {"previous": names["previous"]}

    def edited_since(self, document: Document) -> list[str]:
        """The steps that were added, changed or removed between this run's version and `document`."""
        likeness = Likeness(self.plan, Plan(document))
        edited = [place.id for place in likeness.new.places if likeness.changes(place)]
        return edited + [
            place.id for place in self.plan.places if not likeness.now(place.id) and place.id not in edited
        ]

    def state_after(self, index: int) -> dict[str, Any]:
        """The latest output of each step, when `steps[index]` had just come to rest."""
        return {entry.step: entry.output for entry in self.steps[: index + 1] if entry.status == "done"}

    def chat_after(self, index: int) -> dict[str, Any]:
        values = self.trace.kept.at(nextafter(finished_at(self.steps[index]), inf))
        return {name: value for name, value in values.items() if SUBFLOW not in name}

    def own_request(self, entry: Entry) -> dict[str, Any]:
        """What a call sent, apart from what the step's earlier calls in this run have sent."""
        with self._database.transaction() as connection:
            return whole_request(connection, entry.detail)

    def request(self, entry: Entry) -> dict[str, Any]:
        """What a call sent. An agent's later calls keep only their new messages, so the earlier ones are put back."""
        body = self.own_request(entry)
        if "earlier_messages" not in entry.detail:
            return body
        numbers = range(1, int(entry.part.rpartition(" ")[2]) + 1)
        calls = (self.trace.journal.get(entry.key, f"model {number}") for number in numbers)
        first, *later = (self.own_request(call) for call in calls if call)
        field = messages_field(body)
        earlier = [message for request in (first, *later[:-1]) for message in request.get(field, ())]
        if field == "messages" and (forgotten := len(earlier) - entry.detail["earlier_messages"]) > 0:
            # A conversation that outgrew the model lost its oldest turns, but never its instructions.
            start = int(earlier[0]["role"] != "user")
            del earlier[start : start + forgotten]
        return {**first, **body, field: [*earlier, *body[field]]}

    def events_after(self, index: int) -> list[Event]:
        """Each step's status at that moment, for the canvas."""
        now = self.steps[index]
        moment, narrator = finished_at(now), Narrator(self.trace.program)
        parts = [entry for entry in self.entries if entry.part and finished_at(entry) <= moment]
        here, halts = self.trace.spot(now.key), now.status == self.run.status != "done"
        latest: dict[str, Event] = {}
        for event in narrator.replay([*parts, *self.steps[: index + 1]]):
            if event["type"] == "step":
                route = latest.get(event["step"], {}).get("route") if event["status"] != "skipped" else None
                latest[event["step"]] = {**({"route": route} if route else {}), **event}
        for entry in self.steps[index + 1 :]:
            around = self.trace.spot(entry.key).order(here) == "around"
            if (around or entry.started < moment) and entry.step != now.step:
                kept = {name: value for name, value in latest.get(entry.step, {}).items() if name == "route"}
                # What is under way when a run fails, stops or comes to wait is shown as it came to rest.
                status = entry.status if halts else "running"
                latest[entry.step] = {"type": "step", "step": entry.step, "status": status, **kept}
        return list(latest.values())

    def label(self, key: str, width: int = 100) -> str:
        """The step's id, in at most `width` characters, with its item and round."""
        spot = self.trace.spot(key)
        name = shorten(spot.place.id, width)
        return f"{name} ({laps})" if (laps := spot.laps_in_words()) else spot.place.id


class StoredRuns:
    def __init__(self, studio: "Studio") -> None:
        self.history, self.services, self.lists = studio.history, studio.services, RunLists(studio.database)
        self._at_rest = lru_cache(_KEPT_OPEN)(lambda run_id, *_: self._read(self.history.run(run_id)))

    def open(self, run_id: str) -> OpenRun:
        """It blocks. Treat the result as read-only: a run that has come to rest is read once and shared."""
        run = self.history.run(run_id)
        return (
            self._read(run) if run.status in ("running", "waiting") else self._at_rest(run.id, run.attempt, run.status)
        )

    def _read(self, run: StoredRun) -> OpenRun:
        return OpenRun(run, trace_of(self.history, run, self.services), self.history.runs.database)
