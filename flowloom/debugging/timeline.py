"""Lays a run's steps out in time, with the waits for people left out."""

from bisect import bisect_right
from dataclasses import dataclass

from builder.engine.run import SUBFLOW
from builder.engine.spots import Spot
from flowloom.debugging.stored import OpenRun, finished_at
from nodes_library.journal import EARLIER_SECONDS, Entry

Span = tuple[float, float]
"""From and to, in seconds of running since the start."""


@dataclass(frozen=True)
class Bar:
    entry: Entry
    depth: int
    span: Span
    calls: list[tuple[Entry, Span]]
    """The model and tool calls among its parts."""


class _Clock:
    """Stands still while nothing runs."""

    def __init__(self, entries: list[Entry]) -> None:
        self._starts: list[float] = []
        self._idle: list[float] = []
        busy_until = idle = 0.0
        for entry in sorted(entries, key=_taken_up):
            if (began := _taken_up(entry)) > busy_until:
                idle += began - busy_until
                self._starts.append(began)
                self._idle.append(idle)
            busy_until = max(busy_until, finished_at(entry))

    def span(self, entry: Entry) -> Span:
        """Of its last stretch."""
        idle = self._idle[bisect_right(self._starts, _taken_up(entry)) - 1]
        return _taken_up(entry) - idle, finished_at(entry) - idle


def _taken_up(entry: Entry) -> float:
    return entry.started + float(entry.detail.get(EARLIER_SECONDS, 0))


def bars(opened: OpenRun) -> list[Bar]:
    clock = _Clock(opened.entries)
    # A step that was taken up again after a wait has a new start, but its earlier work is still its own.
    starts: dict[str, float] = {}
    for entry in reversed(opened.as_drawn):
        spot = opened.trace.spot(entry.key)
        start = min(clock.span(opened.trace.work(entry.key)[0])[0], starts.get(entry.key, float("inf")))
        starts[entry.key] = start
        if spot.place.parent:
            block = Spot(spot.place.parent, spot.numbers).key
            starts[block] = min(start, starts.get(block, start))
    found = []
    for entry in opened.as_drawn:
        parts = (
            each for each in opened.trace.work(entry.key) if each.part and SUBFLOW not in each.key and each.seconds
        )
        calls = [(each, clock.span(each)) for each in parts if each.model_calls or "tool" in each.detail]
        depth = len(opened.plan.by_id[entry.step].line) - 1
        found.append(Bar(entry, depth, (starts[entry.key], clock.span(entry)[1]), calls))
    return found
