"""The names that a step can read, looked up in the journal when they are asked for."""

from collections.abc import Iterator, Mapping
from typing import Any

from builder.engine.run import SUBFLOW, Frame, Lap
from builder.outline import Place, Reach, reach
from nodes_library.journal import Entry
from nodes_library.values import as_text


class Scope(Mapping[str, Any]):
    def __init__(self, frame: Frame, reader: Place, previous: Any, *, skipped: Any = None, ended: bool = False) -> None:
        """`skipped` stands for a step with no output. `ended` counts the current round as finished."""
        self.frame, self.reader, self.previous, self.skipped, self.ended = frame, reader, previous, skipped, ended
        self.plan = frame.program.plan

    def __getitem__(self, name: str) -> Any:
        if name in self.reader.given_names:
            return self._given(name)
        found = reach(self.reader, self.plan.by_id[name])
        if not isinstance(found, Reach):
            raise KeyError(name)
        entry = self.entry(found)
        return entry.output if entry else self.skipped

    def __iter__(self) -> Iterator[str]:
        yield from self.reader.given_names
        yield from (place.id for place in self.plan.readable(self.reader))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return True

    def outputs(self) -> dict[str, Any]:
        """Step id to output, of the readable steps that have one."""
        reaches = (reach(self.reader, place) for place in self.plan.places)
        entries = (self.entry(found) for found in reaches if isinstance(found, Reach))
        return {entry.step: entry.output for entry in entries if entry}

    def entry(self, found: Reach) -> Entry | None:
        frame = self.frame.outside(found.shared)
        if found.round_before:
            lap = frame.laps[-1]
            frame = frame.outside(found.shared - 1).entering(Lap(lap.block, lap.number - 1))
        return _latest(frame, found.target)

    def _given(self, name: str) -> Any:
        frame = self.frame
        match name:
            case "previous":
                return self.previous
            case "input":
                return frame.message
            case "inputs":
                return frame.inputs
            case "constants":
                return self.plan.header.constants
            case "chat":
                return {key: value for key, value in frame.chat.values.items() if SUBFLOW not in key}
            case "files":
                return [frame.run.services.files.opened(file) for file in frame.run.files]
            case "transcript":
                return "\n\n".join([f"User: {as_text(frame.message)}", *self._transcript()])
        kind = "for_each" if name in ("item", "index") else "repeat"
        level = max(level for level, lap in enumerate(frame.laps) if lap.block.type == kind)
        lap = frame.laps[level]
        if name == "rounds":
            outside = frame.outside(level)
            return [_round(outside.entering(Lap(lap.block, n))) for n in range(1, lap.number + self.ended)]
        return lap.item if name == "item" else lap.number

    def _transcript(self) -> Iterator[str]:
        for place in self.reader.line:
            frame, block = self.frame.outside(len(place.loops)), place.parent
            if block and block.type == "repeat":
                yield from _told_rounds(frame.outside(len(block.loops)), block, frame.laps[-1].number - 1)
                yield from _told(frame, block.chains.get(0, []) if place.chain else [])
            chain = block.chains.get(place.chain, []) if block else self.plan.chain
            yield from _told(frame, chain[: place.position])


def _done(frame: Frame, place: Place) -> Entry | None:
    entry = frame.run.journal.get(frame.key(place))
    # A block that an `end` step cut short has no output of its own.
    return entry if entry and entry.status == "done" and not (place.chains and "ended" in entry.detail) else None


def _rounds_run(frame: Frame, loop: Place) -> int:
    entry = frame.run.journal.get(frame.key(loop))
    return int(entry.detail.get("rounds", 0)) if entry else 0


def _latest(frame: Frame, target: Place) -> Entry | None:
    """The target's entry, from the last round of each repeat around it that `frame` is not in."""
    for loop in target.loops[len(frame.laps) :]:
        # The last round has no `between`.
        frame = frame.entering(Lap(loop, _rounds_run(frame, loop) - target.line[len(loop.line)].chain))
    return _done(frame, target)


def _round(frame: Frame) -> dict[str, Any]:
    level = len(frame.laps)
    places = frame.laps[-1].block.inside()
    open_places = (place for place in places if all(loop.type == "repeat" for loop in place.loops[level:]))
    return {entry.step: entry.output for place in open_places if (entry := _latest(frame, place))}


def _told(frame: Frame, chain: list[Place]) -> Iterator[str]:
    """What a finished chain adds to the transcript. Groups and repeats only gather their steps' outputs."""
    for place in chain:
        if not (entry := _done(frame, place)):
            continue
        gathers = place.type in ("parallel", "repeat")
        if place.type == "parallel":
            yield from (line for branch in place.chains.values() for line in _told(frame, branch))
        elif place.type == "repeat":
            yield from _told_rounds(frame, place, _rounds_run(frame, place))
        own = entry.detail.get("changed") or "fell_back" in entry.detail
        if own or not (gathers or frame.program.plan.nodes[place].passes_on):
            yield f"{place.id}: {as_text(entry.output)}"


def _told_rounds(frame: Frame, loop: Place, count: int) -> Iterator[str]:
    for number in range(1, count + 1):
        for _, chain in sorted(loop.chains.items()):
            yield from _told(frame.entering(Lap(loop, number)), chain)
