"""From any step of any flow, edited or not, a rerun gives what a fresh run gives."""

import asyncio
import itertools
from copy import deepcopy

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from builder.edits import Rename, apply
from builder.engine.likeness import Likeness
from builder.engine.program import Program
from builder.engine.run import PassingChat, Run
from builder.engine.shortcuts import BLOCKS, Earlier
from builder.engine.spots import Spot, renamed_key
from builder.engine.trace import Trace
from builder.tree import walk
from nodes_library.journal import Journal
from nodes_library.questions import Answer
from nodes_library.values import as_text
from tests.engine.test_random_flows import evaluate, shapes, write
from tests.support.harness import flow


async def finish(program, earlier=None):
    journal = Journal()
    while (
        outcome := await program.run(Run(None, PassingChat(), journal, earlier=earlier), "m", {})
    ).status == "waiting":
        for entry in journal.entries.values():
            if entry.status == "waiting" and "question" in entry.detail:
                entry.status, entry.output = "done", Answer().model_dump()
    assert outcome.status == "done"
    return Trace(program, journal, "m", {})


def outputs(trace):
    return {key: as_text(entry.output) for key, entry in trace.journal.entries.items()}


def edit(document, data):
    document = deepcopy(document)
    step = data.draw(st.sampled_from(list(walk(document))))
    if data.draw(st.booleans()):
        return apply(document, Rename(step=step["id"], to=f"{step['id']}_new")).document
    if step["type"] == "template":
        step["text"] = data.draw(st.sampled_from([f"{step['text']}!", "fixed"]))
    elif step["type"] == "for_each":
        step["items"] = [*step["items"][::-1], "more"]
    elif step["type"] == "repeat":
        step["until"][0]["to"] = step["until"][0]["to"] % 3 + 1
    elif step["type"] == "parallel":
        step["branches"].reverse()
    return document


@settings(max_examples=80)
@given(shapes, st.integers(0, 2), st.data())
def test_a_rerun_gives_what_a_fresh_run_gives(shape, edits, data):
    document = flow(*write(shape, ["input"], itertools.count())[0])
    assume(document["steps"])
    evaluate(document["steps"], "m", {"input": "m"}, dict.fromkeys((step["id"] for step in walk(document)), 0))
    first = asyncio.run(finish(Program(document)))
    for _ in range(edits):
        document = edit(document, data)
    program = Program(document)
    likeness = Likeness(first.program.plan, program.plan)
    keys = sorted(key for key, part in first.journal.entries if not part and likeness.now(first.spot(key).place.id))
    assume(keys)
    key = data.draw(st.sampled_from(keys))
    start = Spot.of(program.plan, renamed_key(key, likeness.renamed))
    again = asyncio.run(finish(program, Earlier("first", first, likeness, start)))
    assert outputs(again) == outputs(asyncio.run(finish(program)))
    for (key, part), entry in again.journal.entries.items():
        spot = again.spot(key)
        if part or spot.place.type in BLOCKS:
            continue
        if spot.place.type == "template" and "previous" in spot.place.data["text"]:
            assert f"({as_text(again.previous(spot))}|" in entry.output
        if not edits:
            assert ("reused" in entry.detail) == (spot.order(start) in ("before", "beside"))
