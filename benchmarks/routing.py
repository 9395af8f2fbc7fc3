"""Measures routing by meaning, with default settings, on sets of labelled messages.

    python benchmarks/routing.py FOLDER [--branches N] [--examples N] [--hide-names]

FOLDER holds a folder for each set, with `examples.csv` and `messages.csv`. Both have the columns `input` and `branch`.
A message whose branch has no examples is off-topic.
"""

import argparse
import asyncio
import csv
import random
import time
from pathlib import Path
from statistics import mean, quantiles
from types import SimpleNamespace
from typing import Any

from nodes_library.meaning import Meaning
from nodes_library.routing.by_meaning import route_by_meaning
from nodes_library.routing.route import Option

ROUTERS_DRAWN = 20


def read(path: Path) -> list[tuple[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [(row["input"], row["branch"]) for row in csv.DictReader(file)]


async def measure(folder: Path, branches: int | None, most_examples: int | None, hide_names: bool) -> None:
    examples: dict[str, list[str]] = {}
    for text, branch in read(folder / "examples.csv"):
        examples.setdefault(branch, []).append(text)
    messages = read(folder / "messages.csv")
    dice = random.Random(0)
    routers = [dice.sample(list(examples), branches) for _ in range(ROUTERS_DRAWN)] if branches else [list(examples)]
    step: Any = SimpleNamespace(services=SimpleNamespace(meaning=Meaning()), progress=print)

    seconds, closest = [], []
    kept: list[bool] = []
    turned_away: list[bool] = []
    by_doubt: dict[bool, list[bool]] = {False: [], True: []}
    for names in routers:
        shown = {name: str(number) if hide_names else name for number, name in enumerate(names)}
        options = [Option(shown[name], examples=examples[name][:most_examples]) for name in names]
        guarded = [*options, Option("otherwise", otherwise=True)]
        for text, branch in messages:
            if branch in examples and branch not in shown:
                continue
            began = time.perf_counter()
            route = await route_by_meaning(step, text, guarded, many=False)
            seconds.append(time.perf_counter() - began)
            right = list(route.picked) == ([shown[branch]] if branch in shown else [])
            by_doubt[route.unsure].append(right)
            (kept if branch in shown else turned_away).append(right)
            if branch in shown:
                forced = route if route.picked else await route_by_meaning(step, text, options, many=False)
                closest.append(shown[branch] in forced.picked)
    await step.services.meaning.aclose()

    ready, *decisions = seconds
    cuts = quantiles(decisions, n=20)
    print(f"{folder.name}: {len(routers[0])} branches, {len(kept)} messages in scope, {len(turned_away)} off-topic")
    print(f"  right, with no otherwise branch  {share(closest)}")
    print(f"  right, with one                  {share(kept)}")
    print(f"  off-topic turned away            {share(turned_away)}")
    print(f"  marked unsure                    {len(by_doubt[True]) / len(seconds):.1%}")
    print(f"  right when sure, when unsure     {share(by_doubt[False])}, {share(by_doubt[True])}")
    print(f"  first answer                     {ready:.1f} s")
    print(f"  a decision: median, 95th centile {cuts[9] * 1000:.1f} ms, {cuts[18] * 1000:.1f} ms")


def share(results: list[bool]) -> str:
    return f"{mean(results):.1%}" if results else "-"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--branches", type=int, help=f"draw {ROUTERS_DRAWN} routers with this many branches")
    parser.add_argument("--examples", type=int, help="use only this many examples a branch")
    parser.add_argument("--hide-names", action="store_true", help="number the branches, so that names tell nothing")
    given = parser.parse_args()
    sets = sorted(path.parent for path in given.folder.glob("*/examples.csv"))
    if not sets:
        parser.error(f"no folder in {given.folder} has an examples.csv")
    for folder in sets:
        asyncio.run(measure(folder, given.branches, given.examples, given.hide_names))


if __name__ == "__main__":
    main()
