"""The ways in which a step gets its output without running: a pin, an edit, or the same work in an earlier run."""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, cast

from builder.engine.kept_values import KEPT, kept_name
from builder.engine.likeness import Likeness, read, reads, same
from builder.engine.run import SUBFLOW, Frame, InnerChat
from builder.engine.scope import Scope
from builder.engine.spots import Spot, renamed_key
from builder.engine.trace import GIVEN, NotReached, Trace
from builder.outline import Place
from nodes_library.journal import Entry
from nodes_library.node import Catalog, Node
from nodes_library.templates import Reference

BLOCKS = ("parallel", "for_each", "repeat")
_NO_OUTPUT_OF_THEIR_OWN = (*BLOCKS, "end", "set", "reply")


def can_be_given(place: Place) -> bool:
    """Whether a person's value can stand in for the step. For a block it cannot: its steps would have no outputs."""
    return place.type not in _NO_OUTPUT_OF_THEIR_OWN


def reused(entry: Entry, run_id: str, renamed: Mapping[str, str]) -> Entry:
    """A copy for another run, in which it took no time and cost nothing."""
    detail = {"reused": run_id, **entry.detail}
    detail.pop("cost", None)
    step = entry.step if SUBFLOW in entry.key else renamed.get(entry.step, entry.step)
    return Entry(renamed_key(entry.key, renamed), step, entry.part, "done", entry.output, detail, time.time())


@dataclass
class Earlier:
    """The run that a rerun was forked from."""

    run_id: str
    trace: Trace
    likeness: Likeness
    start: Spot
    """In the new flow. This and all that comes after it runs again."""
    edited: tuple[Any, ...] = ()
    """The output that `start` gives in place of running, if there is one."""
    keep_laps: bool = False
    """The other items and earlier rounds of `start` are reused even if its settings have changed."""
    _known: dict[Place, tuple[bool, list[Reference]]] = field(default_factory=dict)

    def entries(self, frame: Frame, place: Place, previous: Any) -> list[Entry]:
        """What the step takes over, its own entry last. A block takes only its route, and finds the rest inside."""
        spot = Spot(place, {lap.block.id: lap.number for lap in frame.laps})
        order = spot.order(self.start)
        if order == "at" and self.edited:
            return [_given(frame, place, previous, self.edited[0], "edited")]
        key = renamed_key(spot.key, self.likeness.before)
        entry = self.trace.journal.get(key, "route" if place.type in BLOCKS else "")
        if order in ("at", "after") or not entry or entry.status != "done" or "ended" in entry.detail:
            return []
        old = self.trace.spot(key)
        if old.place is not self.likeness.then(place):
            return []
        if place not in self._known:
            self._known[place] = (
                self._unchanged(frame, old.place, place),
                reads(self.trace.program.plan.nodes[old.place]),
            )
        unchanged, references = self._known[place]
        outdated = not unchanged or "outdated" in entry.detail
        if outdated and not (self.keep_laps and place is self.start.place and can_be_given(place)):
            return []
        with suppress(NotReached, KeyError):
            if self._same_input(self.trace.names(old), Scope(frame, place, previous), references):
                work = [] if entry.part else [each for each in self.trace.work(key) if each is not entry]
                done = [each for each in work if each.status == "done" and each.part != GIVEN]
                copies = [reused(each, self.run_id, self.likeness.renamed) for each in (*done, entry)]
                copies[-1].detail.update({"outdated": True} if outdated else {})
                return copies
        return []

    def _unchanged(self, frame: Frame, old: Place, place: Place) -> bool:
        before, now, catalog = self.trace.program.flows, frame.program.flows, cast(Catalog, frame.run.services)
        pending, seen = list(frame.program.plan.nodes[place].subflows(catalog)), set()
        while pending:
            if (reference := pending.pop()) not in seen:
                seen.add(reference)
                if reference not in now or not same(before.get(reference), now[reference]):
                    return False
                nodes = frame.program.included(reference).plan.nodes.values()
                pending += [inner for node in nodes for inner in node.subflows(catalog)]
        return not self.likeness.changes(place)

    def _same_input(self, then: Scope, now: Scope, references: Iterable[Reference]) -> bool:
        node = now.plan.nodes[now.reader]
        if not _built_in(node):
            references = map(Reference, then)
        if any(node.subflows(cast(Catalog, now.frame.run.services))):
            inner = [InnerChat(each.frame.chat, each.reader.id + SUBFLOW).values for each in (then, now)]
            if not same(*inner):
                return False
        return all(self._agreements(then, now, references))

    def _agreements(self, then: Scope, now: Scope, references: Iterable[Reference]) -> Iterator[bool]:
        for reference in references:
            name = self.likeness.renamed.get(reference.name, reference.name)
            known = reference.name in then, name in now
            yield (
                same(read(then, reference), read(now, Reference(name, reference.part)))
                if all(known)
                else not any(known)
            )


def _built_in(node: Node) -> bool:
    """A plug-in's node may read any name, whatever its settings say."""
    return type(node).__module__.startswith("nodes_library.")


def _given(frame: Frame, place: Place, previous: Any, output: Any, how: str) -> Entry:
    detail = {how: True, "changed": not same(output, previous)}
    return Entry(frame.key(place), place.id, "", "done", output, detail, time.time())


async def take_shortcut(frame: Frame, place: Place, previous: Any) -> Entry | None:
    """Put in the journal what the step need not do. Returns its entry if that is all of it."""
    run = frame.run
    if place.id in run.pins and can_be_given(place):
        entries = [_given(frame, place, previous, run.pins[place.id], "pinned")]
    else:
        entries = run.earlier.entries(frame, place, previous) if run.earlier else []
    for entry in entries:
        run.journal.add(entry)
        if entry.part == KEPT and (name := kept_name(entry.key, entry.detail)):
            await run.chat.keep(name, entry.output)
    for entry in entries:
        await run.journal.save(entry)
    return entries[-1] if entries and not entries[-1].part else None
