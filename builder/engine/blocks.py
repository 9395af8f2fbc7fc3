"""Turns steps, groups, maps and repeats into LangGraph nodes, by way of the builder functions."""

import operator
import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import asdict
from typing import Annotated, Any, TypedDict, cast

from langgraph.types import Send

from builder.engine.guards import Work, perform
from builder.engine.run import FlowState, Frame, Lap
from builder.engine.scope import Scope
from builder.engine.step_run import StepRun
from builder.graphs import Graph, NodeLike, create_loop_graph, create_parallel_graph, create_sequential_graph
from nodes_library import templates
from nodes_library.halts import Ended, Halt, weightiest
from nodes_library.nodes.for_each import ForEach
from nodes_library.nodes.parallel import Parallel
from nodes_library.nodes.repeat import Repeat
from nodes_library.step import Step

GraphNode = tuple[str, Callable[[Any], Awaitable[dict[str, Any]]]]

_CHUNK = 32
"""LangGraph's cost per step grows with the size of its graph, so a long chain is nested in parts of this size."""


class Fork(TypedDict, total=False):
    sends: list[Send]
    results: Annotated[list[tuple[int, Any]], operator.add]
    """Each branch's or item's number, with its output or the `Halt` that it met."""


class Lane(TypedDict):
    laps: Iterator[Frame]
    """The items still to do, shared by all lanes."""
    ended: list[Halt]


class LoopState(FlowState, total=False):
    finished: bool


def chain(nodes: Sequence[NodeLike], name: str | None = None) -> Graph:
    if len(nodes) > _CHUNK:
        starts = range(0, len(nodes), _CHUNK)
        return chain([(f"part {start // _CHUNK + 1}", chain(nodes[start : start + _CHUNK])) for start in starts], name)
    return create_sequential_graph(nodes or [("pass on", _pass_on)], FlowState, name)


async def _pass_on(state: FlowState) -> None:
    return None


def step(step_id: str) -> GraphNode:
    async def run(state: Any) -> dict[str, Any]:
        return await perform(step_id, state)

    return step_id, run


def block(step_id: str, graph: Graph, drive: Callable[[Any, StepRun, Graph], Awaitable[Any]]) -> GraphNode:
    # LangGraph finds `graph` in the closure, and so knows it as this node's subgraph.
    async def run(state: Any) -> dict[str, Any]:
        work: Work = lambda step: drive(step.frame.program.plan.nodes[step.place], step, graph)  # noqa: E731
        return await perform(step_id, state, work)

    return step_id, run


async def _outcome(graph: Graph, state: FlowState) -> Any:
    """A chain's output, or the halt that it met. Raising that would make LangGraph cancel the chain's siblings."""
    try:
        return (await graph.ainvoke(state))["previous"]
    except Halt as halt:
        return halt


async def picked(state: Fork) -> list[Send]:
    return state["sends"]


async def _fork(graph: Graph, sends: list[Send]) -> list[Any]:
    """The outputs in order, once everything has come to rest."""
    results = (await graph.ainvoke({"sends": sends}))["results"]
    outputs = [output for _, output in sorted(results, key=operator.itemgetter(0))]
    if halts := [output for output in outputs if isinstance(output, Halt)]:
        raise weightiest(halts)
    return outputs


def group(step_id: str, branches: Sequence[tuple[str, Graph]]) -> GraphNode:
    nodes = [branch(number, name, steps) for number, (name, steps) in enumerate(branches)]
    return block(step_id, create_parallel_graph(nodes, Fork, step_id, branches_fn=picked), run_group)


def branch(number: int, name: str, steps: Graph) -> GraphNode:
    async def run(state: Any) -> dict[str, Any]:
        return {"results": [(number, await _outcome(steps, state))]}

    return _branch_node(number, name), run


def _branch_node(number: int, name: str) -> str:
    return f"{number + 1}. {re.sub('[:|]', ' ', name)}"


async def run_group(node: Parallel, step: StepRun, graph: Graph) -> Any:
    given = {branch.name: step.previous for branch in node.branches}
    if router := node.router:

        async def decide(part: Step) -> dict[str, Any]:
            return asdict(await router.decide(part, node.branches))

        given = (await step.once("route", decide))["picked"]
    sends = [
        Send(_branch_node(number, branch.name), {"previous": given[branch.name], "frame": step.frame})
        for number, branch in enumerate(node.branches)
        if branch.name in given
    ]
    outputs = await _fork(graph, sends)
    return outputs[0] if node.picks_one else dict(zip(given, outputs, strict=True))


def for_each(step_id: str, steps: Graph) -> GraphNode:
    return block(step_id, create_parallel_graph([worker(steps)], Fork, step_id, branches_fn=picked), run_map)


def worker(steps: Graph) -> GraphNode:
    async def run(lane: Any) -> dict[str, Any]:
        results = []
        for frame in lane["laps"]:
            lap = frame.laps[-1]
            results.append((lap.number, outcome := await _outcome(steps, {"previous": lap.item, "frame": frame})))
            if isinstance(outcome, Ended):
                lane["ended"].append(outcome)
            if lane["ended"]:
                break
        return {"results": results}

    return "worker", run


async def run_map(node: ForEach, step: StepRun, graph: Graph) -> list[Any]:
    async def listed(part: Step) -> list[Any]:
        return node.listed(part)

    items = await step.once("items", listed)
    # One `Send` a lane, not an item: LangGraph's wait for N tasks at once takes time in N squared.
    frames = (step.frame.entering(Lap(step.place, number, item)) for number, item in enumerate(items, 1))
    lane = Lane(laps=frames, ended=[])
    return await _fork(graph, [Send("worker", lane) for _ in range(min(node.concurrency, len(items)))])


def repeat(step_id: str, steps: Graph, between: Graph | None = None) -> GraphNode:
    nodes: list[NodeLike] = [("round", steps), ("check", end_round)]
    way_back: list[NodeLike] = [("between", between)] if between else []
    way_back.append(("next round", next_round))
    return block(step_id, create_loop_graph(nodes, LoopState, step_id, until=finished, between=way_back), run_loop)


async def run_loop(node: Repeat, step: StepRun, graph: Graph) -> Any:
    step.detail["rounds"] = 1
    last = await graph.ainvoke({"previous": step.previous, "frame": step.frame.entering(Lap(step.place, 1))})
    if node.result is None:
        return last["previous"]
    step.detail["changed"] = True
    names = Scope(last["frame"], step.place.round_end, last["previous"], skipped="", ended=True)
    return templates.fill(node.result, names)


def _loop_detail(frame: Frame) -> dict[str, Any]:
    entry = frame.run.journal.get(frame.outside(len(frame.laps) - 1).key(frame.laps[-1].block))
    assert entry is not None
    return entry.detail


async def end_round(state: LoopState) -> dict[str, Any]:
    frame = state["frame"]
    lap = frame.laps[-1]
    node = cast(Repeat, frame.program.plan.nodes[lap.block])

    async def decide(_: Step) -> str | None:
        return node.stops(lap.number, Scope(frame, lap.block.round_end, state["previous"], skipped=""))

    # In the journal, because a condition on a chat value may come out differently when the run is resumed.
    why = await StepRun(frame.outside(len(frame.laps) - 1), lap.block, None).once(f"round {lap.number}", decide)
    _loop_detail(frame)["why"] = why
    return {"finished": why is not None}


async def finished(state: LoopState) -> bool:
    return state["finished"]


async def next_round(state: LoopState) -> dict[str, Any]:
    frame = state["frame"]
    lap = frame.laps[-1]
    _loop_detail(frame)["rounds"] = lap.number + 1
    return {"frame": frame.outside(len(frame.laps) - 1).entering(Lap(lap.block, lap.number + 1))}
