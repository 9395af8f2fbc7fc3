"""Runs any step under its time limit, retries and fallback, unless the journal has its outcome already."""

import asyncio
import logging
import random
from collections.abc import Awaitable, Callable
from typing import Any

from builder.engine.run import FlowState
from builder.engine.shortcuts import take_shortcut
from builder.engine.step_run import StepRun, reason
from nodes_library.errors import Cure, FlowloomError, StepError
from nodes_library.halts import Ended, Failed, Halt, Rejected
from nodes_library.journal import EARLIER_SECONDS
from nodes_library.node import Node
from nodes_library.values import check_output

Work = Callable[[StepRun], Awaitable[Any]]

_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 30.0


async def perform(step_id: str, state: FlowState, work: Work | None = None) -> dict[str, Any]:
    """The state update for one step. `work` replaces the node's own `run`, for blocks."""
    frame = state["frame"]
    place = frame.program.plan.by_id[step_id]
    kept = frame.run.journal.get(frame.key(place))
    if kept and kept.status == "done":
        if kept.detail.get("ended"):
            raise Ended(kept.output)
        return {"previous": kept.output}
    if kept and kept.key in frame.run.standing_failures:
        raise Failed(kept.detail["culprit"], kept.detail["error"], kept.detail["cure"])
    if frame.run.rejection:
        raise Rejected(frame.run.rejection)
    may_skip = (frame.run.pins or frame.run.earlier) and not (kept or frame.base)
    if may_skip and (entry := await take_shortcut(frame, place, state["previous"])):
        return {"previous": entry.output}
    node = frame.program.plan.nodes[place]
    step = StepRun(frame, place, state["previous"])
    if kept and kept.seconds:
        step.entry.started -= kept.seconds
        step.detail[EARLIER_SECONDS] = kept.seconds
    return {"previous": await step.record(lambda _: _guarded(node, step, work or node.run))}


async def _guarded(node: Node, step: StepRun, work: Work) -> Any:
    try:
        return await _tried(node, step, work)
    except Failed as failed:
        if node.fallback is None:
            raise
        step.detail["fell_back"] = str(failed)
        return await _once(node, step, lambda _: _fallback(node, step))


async def _fallback(node: Node, step: StepRun) -> Any:
    return step.fill(node.fallback)


async def _tried(node: Node, step: StepRun, work: Work) -> Any:
    for tries in range(1, node.retries + 1):
        try:
            return await _once(node, step, work)
        except Failed as failed:
            if getattr(failed.__cause__, "final", False):
                raise
            step.detail["tries"] = tries + 1
            step.restart_stream()
            step.progress(f"Trying again ({tries} of {node.retries})")
            await asyncio.sleep(min(_FIRST_PAUSE * 2 ** (tries - 1), _LONGEST_PAUSE) * random.uniform(0.8, 1.2))
    return await _once(node, step, work)


async def _once(node: Node, step: StepRun, work: Work) -> Any:
    """One try, in which anything that goes wrong becomes `Failed`."""
    limit = asyncio.timeout(node.timeout)
    try:
        async with limit:
            return check_output(await work(step))
    except Halt:
        raise
    except Exception as error:
        if limit.expired():
            raise _failed(step, f"It ran past its time limit of {node.timeout:g} s. Allow it more time.") from None
        if not isinstance(error, FlowloomError):
            logging.getLogger(__name__).exception("Step '%s' hit an unexpected error", node.id)
        raise _failed(step, reason(error), error.cure if isinstance(error, StepError) else None) from error


def _failed(step: StepRun, why: str, cure: Cure | None = None) -> Failed:
    why = step.frame.program.masking.hide(why)
    laps = [
        f"{'round' if lap.block.type == 'repeat' else 'item'} {lap.number} of '{lap.block.id}'"
        for lap in step.frame.laps
    ]
    return Failed(step.id, f"{why} (In {', '.join(laps)}.)" if laps else why, cure)
