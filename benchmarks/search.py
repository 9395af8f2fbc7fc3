"""Measures adding and searching a PDF of many pages, through the application and a real search step.

    python -m benchmarks.search [--pages N] [--chinese]

Each page is full of the sample handbook's sentences, shuffled, with one fact of its own that a question asks for.
"""

import argparse
import asyncio
import random
import re
import time
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from flowloom.documents.collections import Collections
from nodes_library.documents import sample
from tests.support.documents import pdf
from tests.support.harness import Harness, flow, harness

QUESTIONS = 200
FLOW = flow({"id": "found", "type": "search", "collection": "Manuals"})
ENGLISH = "handbook.md", 36, "The pump PX{0} takes the seal kit K{0}7. ", "Which seals do I need for a PX{0} pump?"
CHINESE = "handbook-zh.md", 36, "PX{0} 型水泵使用 K{0}7 号密封件。", "PX{0} 水泵要用哪种密封件？"


async def ask(app: Harness, label: str, question: str, pages: list[int]) -> None:
    times, right, worked = [], 0, time.process_time()
    for page in pages:
        began = time.perf_counter()
        result = await app.run(FLOW, question.format(page))
        times.append((time.perf_counter() - began) * 1000)
        right += result.output[0]["page"] == page
    spread = f"median {median(times):.0f} ms, 95th percentile {quantiles(times, n=20)[-1]:.0f} ms"
    spread += f", processor {(time.process_time() - worked) * 1000 / len(pages):.0f} ms"
    print(f"{label}: {spread}, first {times[0]:.0f} ms; right page first in {right} of {len(pages)}")


async def measure(home: Path, count: int, chinese: bool) -> None:
    name, per_page, fact, question = CHINESE if chinese else ENGLISH
    sentences = re.findall(r"[^#\n.。]{12,}[.。]", (sample.FOLDER / name).read_text(encoding="utf-8"))
    chance, pages = random.Random(1), []
    for number in range(1, count + 1):
        own = [*chance.choices(sentences, k=per_page), fact.format(number)]
        chance.shuffle(own)
        pages.append(("" if chinese else " ").join(own))
    data, asked = pdf(*pages), chance.choices(range(1, count + 1), k=QUESTIONS)
    async with harness(home) as app:
        library = app.studio.part(Collections)
        await library.create("Manuals")
        began = time.perf_counter()
        await library.add("Manuals", data, "manual.pdf")
        print(f"{count:,} pages, {sum(map(len, pages)):,} characters: added in {time.perf_counter() - began:.1f} s")
        jobs = await library.catch_up("Manuals")
        await ask(app, "While its meaning is being read", question, asked)
        await library.wait(jobs, lambda _: None)
        print(
            library.problem()
            or f"Meaning read after {time.perf_counter() - began:.0f} s ({time.process_time():.0f} s of processor)"
        )
    async with harness(home) as app:
        await ask(app, "After a restart", question, asked)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1000)
    parser.add_argument("--chinese", action="store_true")
    given = parser.parse_args()
    with TemporaryDirectory() as folder:
        asyncio.run(measure(Path(folder), given.pages, given.chinese))
