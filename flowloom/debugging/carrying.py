"""Carries a stored run's outputs over to the flow as it is now, for a step to read without anything being run."""

from dataclasses import dataclass, replace

from builder.engine.likeness import Likeness
from builder.engine.program import Program
from builder.engine.run import SUBFLOW
from builder.engine.spots import Spot, renamed_key, step_of
from builder.engine.trace import Trace
from builder.outline import Place
from flowloom.debugging.stored import OpenRun
from nodes_library.journal import Journal


@dataclass
class Carried:
    likeness: Likeness
    trace: Trace
    """The run's journal under today's names, without the steps that have since been removed."""

    def spot(self, place: Place, key: str | None = None) -> Spot:
        """The step in the laps of `key`. Where that says nothing: where it last ran, or else in the first laps."""
        entries = (entry for entry in self.trace.journal.entries.values() if entry.step == place.id)
        last = max((each for each in entries if SUBFLOW not in each.key), key=lambda each: each.started, default=None)
        numbers = {
            **(self.trace.spot(last.key).numbers if last else {}),
            **(self.trace.spot(key).numbers if key else {}),
        }
        return Spot(place, {loop.id: numbers.get(loop.id, 1) for loop in place.loops})


def carry(opened: OpenRun, program: Program) -> Carried:
    likeness = Likeness(opened.plan, program.plan)
    staying = {place.id for place in opened.plan.places if likeness.now(place.id)}
    entries = [entry for entry in opened.entries if step_of(entry.key) in staying]
    if names := likeness.renamed:
        entries = [
            replace(
                each,
                key=renamed_key(each.key, names),
                step=each.step if SUBFLOW in each.key else names.get(each.step, each.step),
            )
            for each in entries
        ]
    defaults = {field.name: field.default for field in program.plan.header.inputs}
    inputs = {name: opened.run.inputs.get(name, default) for name, default in defaults.items()}
    return Carried(likeness, replace(opened.trace, program=program, journal=Journal(entries), inputs=inputs))
