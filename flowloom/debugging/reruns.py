"""Time travel: running a stored run again from one of its steps, and trying one step alone."""

import asyncio
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from builder.engine.likeness import Likeness, reads
from builder.engine.program import Program
from builder.engine.run import SUBFLOW
from builder.engine.shortcuts import can_be_given, reused
from builder.engine.spots import Spot, renamed_key
from builder.engine.trace import GIVEN, NotReached
from builder.header import BadInput
from builder.outline import Place
from builder.plan import Plan
from builder.tree import Document
from flowloom.debugging.carrying import Carried, carry
from flowloom.debugging.forks import Fork, ancestor
from flowloom.debugging.stored import OpenRun, StoredRuns
from flowloom.flows import Conflict, NotFound
from flowloom.runner.options import RunOptions
from nodes_library.errors import StepError
from nodes_library.journal import Entry
from nodes_library.values import as_text, check_output, nearest, shorten

if TYPE_CHECKING:
    from flowloom.studio import Studio

NOTHING: Any = object()
"""No value was given. None is a value."""


class Reruns:
    """Both kinds start a new run, in a chat of its own, on the flow as it is now or on `document`."""

    def __init__(self, studio: "Studio") -> None:
        self.studio, self.stored = studio, studio.part(StoredRuns)

    async def rerun(
        self,
        run_id: str,
        step: str,
        *,
        output: Any = NOTHING,
        keep_laps: bool = True,
        document: Document | None = None,
    ) -> str:
        """Run `step` and all that comes after it again. Other steps run only if their settings or inputs changed.

        `step` is a journal key of that run, or an id, which stands for every item and round. With `output`, the step
        gives that in place of running. `keep_laps` reuses its other items and earlier rounds whatever its settings.
        """
        opened, snapshot, program = await asyncio.to_thread(self._prepare, run_id, document)
        start = await asyncio.to_thread(_locate, opened, program.plan, step)
        if output is not NOTHING and not can_be_given(start.place):
            raise BadInput(f"'{start.place.id}' has no output of its own to change. Change that of another step.")
        edited = () if output is NOTHING else (checked_value(output),)
        return await self._start(opened, snapshot, program, start, edited=edited, keep_laps=keep_laps)

    async def try_step(self, run_id: str, step: str, *, given: Any = NOTHING, document: Document | None = None) -> str:
        """Run only `step`, reading what it would have read in that run. `given` replaces what arrives at it."""
        opened, snapshot, program = await asyncio.to_thread(self._prepare, run_id, document)

        def gather() -> tuple[Spot, list[Entry]]:
            carried, found = carry(opened, program), _locate(opened, program.plan, step)
            spot = carried.spot(found.place, found.key)
            _check_readable(carried, spot)
            arriving = _arriving(spot.key, spot.place.id, _arrived(carried, spot) if given is NOTHING else given)
            return spot, [*_before(carried, spot, run_id), arriving]

        spot, seed = await asyncio.to_thread(gather)
        return await self._start(opened, snapshot, program, spot, seed=seed, only=spot.key)

    async def try_unrun(self, flow_id: str, document: Document, step_id: str, given: Any) -> str:
        """Try a step with no run to read from: `given` is both the message and what arrives."""
        plan = Plan(document)
        place = _place(plan, step_id)
        inside = {each.id for each in (place, *place.inside())}
        outside = {*plan.by_id, *place.given_names} - inside - set(plan.end.given_names) | {"chat"}
        if needed := next((name for name in _read_within(plan, place) if name in outside), None):
            cure = "Send the flow a message first, then try the step with that run's values."
            raise BadInput(f"'{step_id}' reads '{needed}', which has no value yet. {cure}")
        return await self.studio.runs.start(
            flow_id,
            as_text(given),
            document={**document, "steps": [place.data]},
            options=RunOptions(origin="rerun", only=step_id),
            seed=[_arriving(step_id, step_id, given)],
        )

    def _prepare(self, run_id: str, document: Document | None) -> tuple[OpenRun, str, Program]:
        opened = self.stored.open(run_id)
        if opened.run.status == "running":
            raise Conflict("That run is still going. Wait for it or stop it, then try again.")
        if opened.fork:
            ancestor(self.studio.history, opened.fork.original)
        prepared = self.studio.programs.prepare(opened.run.flow, document)
        return opened, prepared.snapshot, prepared.program

    async def _start(
        self,
        opened: OpenRun,
        snapshot: str,
        program: Program,
        start: Spot,
        *,
        seed: list[Entry] | None = None,
        only: str | None = None,
        **how: Any,
    ) -> str:
        run = opened.run
        fork = Fork(original=opened.fork.original if opened.fork else run.id, start=start.key, **how)
        inherited = {name: run.options[name] for name in ("files", "scratch_shop") if name in run.options}
        options = RunOptions(origin="rerun", parent=run.id, only=only, fork=fork.model_dump(mode="json"), **inherited)
        inputs = {field.name: run.inputs.get(field.name) for field in program.plan.header.inputs}
        return await self.studio.runs.start(
            run.flow, run.message, snapshot=snapshot, inputs=inputs, options=options, seed=seed or ()
        )


def checked_value(value: Any) -> Any:
    try:
        return check_output(value)
    except StepError as error:
        raise BadInput(f"That value cannot be used. {error}") from None


def _place(plan: Plan, step_id: str) -> Place:
    if step_id not in plan.by_id:
        raise NotFound(f"The flow has no step '{shorten(step_id)}'.{nearest(step_id, plan.by_id)}")
    return plan.by_id[step_id]


def _locate(opened: OpenRun, plan: Plan, key: str) -> Spot:
    """The spot in today's flow that a key names. The key may use today's names or the run's."""
    likeness = Likeness(opened.plan, plan)
    today = renamed_key(key, likeness.renamed)
    step_id = today.rpartition("/")[2]
    if step_id in opened.plan.by_id and step_id not in plan.by_id:
        raise NotFound(f"The step '{step_id}' is no longer in the flow. Start from a step next to it.")
    place = _place(plan, step_id)
    if "/" in key and not opened.trace.journal.get(renamed_key(key, likeness.before)):
        laps = opened.laps(likeness.before.get(step_id, step_id))
        cure = f"Name one that it has, such as '{laps[-1].key}'." if laps else f"Name just the step: '{step_id}'."
        raise NotFound(f"That run has no '{shorten(key)}'. {cure}")
    return Spot(place, Spot.of(plan, today).numbers)


def _read_within(plan: Plan, place: Place) -> Iterator[str]:
    nodes = (plan.nodes.get(each) for each in (place, *place.inside()))
    return (reference.name for node in nodes if node for reference in reads(node))


def _check_readable(carried: Carried, spot: Spot) -> None:
    plan, inside = carried.trace.program.plan, {spot.place, *spot.place.inside()}
    for name in _read_within(plan, spot.place):
        if (other := plan.by_id.get(name)) and other not in inside and not carried.likeness.then(other):
            cure = f"Rerun from '{name}' first."
            raise BadInput(f"'{spot.place.id}' reads '{name}', which is newer than that run. {cure}")


def _arrived(carried: Carried, spot: Spot) -> Any:
    try:
        return carried.trace.previous(spot)
    except NotReached:
        cure = "Say what should arrive, or choose another run."
        raise BadInput(f"Nothing arrived at '{spot.place.id}' in that run. {cure}") from None


def _before(carried: Carried, spot: Spot, run_id: str) -> Iterator[Entry]:
    """The finished work that leads up to the spot: the steps before it, and the routes and items of its blocks."""
    for entry in sorted(carried.trace.journal.entries.values(), key=lambda entry: entry.started + entry.seconds):
        own = carried.trace.spot(entry.key.partition(SUBFLOW)[0])
        order = own.order(spot)
        leads_in = order == "around" and entry.part in ("route", "items")
        if entry.status == "done" and (order == "before" or leads_in):
            yield reused(entry, run_id, {})


def _arriving(key: str, step_id: str, given: Any) -> Entry:
    return Entry(key, step_id, GIVEN, "done", checked_value(given), started=time.time())
