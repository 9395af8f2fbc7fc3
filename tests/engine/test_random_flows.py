"""Any nesting of blocks gives what a plain recursive evaluation gives, with every step run once."""

import asyncio
import itertools
import zlib
from collections import Counter

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from builder.checks import check
from builder.engine.program import Program
from builder.engine.run import PassingChat, Run
from nodes_library.journal import Journal
from nodes_library.questions import Answer
from nodes_library.values import as_text
from tests.support.harness import flow

shapes = st.recursive(
    st.lists(st.tuples(st.sampled_from(["text", "text", "approval"]), st.integers(0, 50)), max_size=2),
    lambda chains: st.lists(
        st.one_of(
            st.tuples(st.just("text"), st.integers(0, 50)),
            st.tuples(
                st.sampled_from(["all", "one", "many"]),
                st.lists(st.tuples(st.booleans(), chains), min_size=1, max_size=3),
            ),
            st.tuples(st.just("for_each"), st.tuples(st.integers(0, 3), chains)),
            st.tuples(st.just("repeat"), st.tuples(st.integers(1, 3), chains, chains)),
        ),
        min_size=1,
        max_size=3,
    ),
    max_leaves=7,
)


def write(chain, readable, ids):
    """Steps for a shape. Each text reads what came before it, and one more step that is in reach."""
    steps, readable = [], list(readable)
    for kind, detail in chain:
        step = {"id": f"s{next(ids)}", "type": kind}
        inner = []
        if kind == "text":
            other = readable[detail % len(readable)]
            step |= {"type": "template", "text": f"{step['id']}({{{{ previous }}}}|{{{{ {other} }}}})", "note": other}
        elif kind == "for_each":
            step |= {"items": [f"i{n}" for n in range(detail[0])], "concurrency": 2}
            step["steps"] = write(detail[1], [*readable, "item", "index"], ids)[0]
        elif kind == "repeat":
            step["steps"], inner = write(detail[1], [*readable, "round"], ids)
            step["between"], inner = write(detail[2], inner, ids)
            step |= {"max_rounds": 5, "until": [{"value": "{{ round }}", "op": "equals", "to": detail[0]}]}
            inner = [name for name in inner if name != "round"]
        elif kind != "approval":
            step |= {"type": "parallel", "branches": []}
            for number, (wanted, branch) in enumerate(detail):
                written, names = write(branch, readable, ids)
                rule = {} if kind == "all" else {"when": [{"value": "y" if wanted else "", "op": "not_empty"}]}
                step["branches"].append({"name": f"b{9 - number}", "steps": written, **rule})
                inner += names
            if kind != "all":
                step["router"] = {"by": "rules", "pick": kind}
                step["branches"].append({"name": "rest", "otherwise": True, "steps": []})
        steps.append(step)
        readable = list(dict.fromkeys([*readable, *inner, step["id"]]))
    return steps, readable


def ids_in(steps):
    for step in steps:
        yield step["id"]
        for chain in (step.get("steps", []), step.get("between", []), *(b["steps"] for b in step.get("branches", []))):
            yield from ids_in(chain)


def evaluate(steps, previous, names, runs):
    for step in steps:
        runs[step["id"]] += 1
        if step["type"] == "template":
            previous = f"{step['id']}({as_text(previous)}|{as_text(names.get(step['note']))})"
        elif step["type"] == "for_each":
            items = enumerate(step["items"], 1)
            previous = [evaluate(step["steps"], item, {**names, "item": item, "index": n}, runs) for n, item in items]
        elif step["type"] == "repeat":
            outer = names.get("round")
            for name in ids_in(step["between"]):
                names.pop(name, None)
            for number in range(1, step["until"][0]["to"] + 1):
                if number > 1:
                    previous = evaluate(step["between"], previous, names, runs)
                names["round"] = number
                previous = evaluate(step["steps"], previous, names, runs)
            names["round"] = outer
        elif step["type"] == "parallel":
            branches, pick = step["branches"], step.get("router", {}).get("pick")
            taken = (
                [b for b in branches if b.get("when", [{"value": ""}])[0]["value"]] or branches[-1:]
                if pick
                else branches
            )
            for name in ids_in([inner for branch in branches for inner in branch["steps"]]):
                names.pop(name, None)
            outputs = {
                b["name"]: evaluate(b["steps"], previous, names, runs) for b in taken[: 1 if pick == "one" else None]
            }
            previous = outputs[taken[0]["name"]] if pick == "one" else outputs
        names[step["id"]] = previous
        assume(len(as_text(previous)) < 10**5)
    return previous


class CountingJournal(Journal):
    def __init__(self):
        super().__init__()
        self.finished = Counter()

    async def save(self, entry):
        self.finished[entry.step] += entry.status == "done" and not entry.part


async def run_approving(program, journal):
    """Approves one question at a time, so that the run is taken up again at every point where it can wait."""
    while (
        outcome := await program.run(Run(None, PassingChat(), journal, retry_failed=False), "m", {})
    ).status == "waiting":
        asking = [
            entry for entry in journal.entries.values() if entry.status == "waiting" and "question" in entry.detail
        ]
        chosen = min(asking, key=lambda entry: zlib.crc32(entry.key.encode()))
        chosen.status, chosen.output = "done", Answer().model_dump()
    return outcome


@settings(max_examples=150)
@given(shapes)
def test_any_nesting_gives_what_plain_recursion_gives(shape):
    document = flow(*write(shape, ["input"], itertools.count())[0])
    assert check(document, None) == []
    names, runs = {"input": "m"}, Counter()
    expected = evaluate(document["steps"], "m", names, runs)
    program, journal = Program(document), CountingJournal()
    outcome = asyncio.run(run_approving(program, journal))
    assert (outcome.status, as_text(outcome.output)) == ("done", as_text(expected))
    assert +journal.finished == runs
    assert program.state(journal) == {name: value for name, value in names.items() if name not in ("input", "round")}
