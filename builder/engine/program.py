"""A checked flow, compiled and ready to run."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, cast

from builder.engine.masking import Masking
from builder.engine.run import Frame, Run
from builder.engine.scope import Scope
from builder.engine.trace import Trace
from builder.outline import Place
from builder.plan import Plan
from builder.tree import Document
from nodes_library.errors import Cure
from nodes_library.halts import Ended, Failed, Rejected, Waiting
from nodes_library.journal import Journal

if TYPE_CHECKING:
    from builder.graphs import Graph


@dataclass(frozen=True)
class Outcome:
    status: Literal["done", "waiting", "rejected", "stopped", "failed"]
    output: Any = None
    error: str | None = None
    cure: Cure | None = None


class Program:
    """Holds no run's state, so any number of runs can share it."""

    def __init__(self, document: Document, flows: Mapping[str, Document] | None = None) -> None:
        """`flows` are the flows that it includes, as `builder.checks.gather` returns them."""
        self.plan = Plan(document)
        self.flows = flows or {}
        self._included: dict[str, Program] = {}

    @cached_property
    def masking(self) -> Masking:
        return Masking(self.plan.document, *self.flows.values())

    @cached_property
    def graph(self) -> "Graph":
        from builder.engine.compiler import compile_plan

        return compile_plan(self.plan)

    def included(self, reference: str) -> "Program":
        if reference not in self._included:
            self._included[reference] = Program(self.flows[reference], self.flows)
        return self._included[reference]

    async def run(self, run: Run, message: Any, inputs: Mapping[str, Any]) -> Outcome:
        """Run the flow, or go on with it: whatever is done in the run's journal is not done again."""
        entries = run.journal.entries.values()
        own_cap = self.plan.header.max_model_calls
        run.max_model_calls = own_cap if run.max_model_calls is None else min(own_cap, run.max_model_calls)
        run.model_calls = sum(entry.model_calls for entry in entries)
        failed = {entry.key for entry in entries if entry.status == "failed" and not entry.part}
        run.standing_failures = set() if run.retry_failed else failed
        try:
            frame = Frame(run, self, message, inputs, run.chat)
            return Outcome("done", await (self._alone(frame, run.only) if run.only else self.answer(frame)))
        except Waiting:
            return Outcome("waiting")
        except Rejected as rejected:
            return Outcome("rejected", error=str(rejected))
        except Failed as failure:
            return Outcome("failed", error=str(failure), cure=failure.cure)

    async def answer(self, frame: Frame) -> Any:
        return await self._invoke(frame.message, frame)

    async def _invoke(self, previous: Any, frame: Frame) -> Any:
        try:
            return (await self.graph.ainvoke({"previous": previous, "frame": frame}))["previous"]
        except Ended as ended:
            return ended.output

    async def _alone(self, frame: Frame, key: str) -> Any:
        trace = Trace(self, frame.run.journal, frame.message, frame.inputs)
        spot = trace.spot(key)
        # A graph's nodes find their settings through the frame, which still has the whole flow.
        alone = Program({"steps": [spot.place.data]})
        await asyncio.to_thread(lambda: alone.graph)
        return await alone._invoke(trace.previous(spot), replace(frame, laps=trace.frame(spot).laps))

    def state(self, journal: Journal) -> dict[str, Any]:
        """Step id to output, as a step after the last one would read them."""
        # Reading outputs needs the journal alone.
        nothing = cast(Any, None)
        frame = Frame(Run(nothing, nothing, journal), self, None, {}, nothing)
        return Scope(frame, self.plan.end, None).outputs()

    def skipped_by(self, group: Place, picked: list[str]) -> list[Place]:
        """The steps of the branches that a router left out."""
        left_out = [n for n, branch in enumerate(group.data["branches"]) if str(branch["name"]) not in picked]
        return [each for n in left_out for head in group.chains.get(n, []) for each in (head, *head.inside())]
