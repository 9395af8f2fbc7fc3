"""Shows what would arrive at a step and what a template would say there, with the values of a stored run."""

from typing import TYPE_CHECKING, Any

from builder.engine.program import Program
from builder.engine.scope import Scope
from builder.engine.spots import Spot, renamed_key
from builder.engine.trace import NotReached
from builder.tree import Document
from flowloom.debugging.carrying import carry
from flowloom.debugging.stored import OpenRun, StoredRuns
from nodes_library import templates
from nodes_library.nodes.repeat import Repeat

if TYPE_CHECKING:
    from flowloom.studio import Studio


def preview_template(
    studio: "Studio", run_id: str, document: Document, step_id: str, template: str, field: str = ""
) -> str | None:
    """The filled text at a step of `document`, which may be newer than the run. None if the run did not get there.

    `field` is the step's top-level setting that holds the template. It blocks, and raises `StepError` for a template
    that cannot be filled in.
    """
    program = Program(document)
    place = program.plan.by_id.get(step_id)
    if place is None or (program.plan.problems and "transcript" in template):
        return None
    carried = carry(studio.part(StoredRuns).open(run_id), program)
    trace, spot = carried.trace, carried.spot(place)
    at_round_end = place.type == "repeat" and field in Repeat.read_inside
    if at_round_end:
        entry = trace.journal.get(spot.key)
        if entry is None:
            return None
        spot = Spot(place.round_end, {**spot.numbers, place.id: entry.detail.get("rounds", 1)})
    try:
        previous = trace.previous(spot)
    except NotReached:
        if any(reference.name == "previous" for reference in templates.references(template)):
            return None
        previous = None
    names = Scope(trace.frame(spot), spot.place, previous, skipped="", ended=at_round_end and field == "result")
    return templates.render(template, names)


def arriving(opened: OpenRun, document: Document, step_id: str, key: str) -> Any:
    """What would arrive at a step of `document`, in the laps of the run's `key`. None if the run did not get there."""
    carried = carry(opened, Program(document))
    place = carried.likeness.new.by_id[step_id]
    try:
        return carried.trace.previous(carried.spot(place, renamed_key(key, carried.likeness.renamed)))
    except NotReached:
        return None
