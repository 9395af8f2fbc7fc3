"""What ten times the work costs, in time and in the database."""

import secrets
import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any

from benchmarks import shapes
from benchmarks.runs import WARM_UP, Figures, in_chat, median_ms, run
from tests.support.harness import flow, llm

_TIMES = 3


def _stored(server: Any) -> int:
    with closing(sqlite3.connect(server.home / "flowloom.db")) as database:
        return int(
            database.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()[0]
        )


def growth(server: Any) -> Figures:
    remembering = server.add(flow(llm("m", "{{ input }}", memory=True)))

    def running(shape: Callable[[int], shapes.Document], size: int) -> Callable[[], None]:
        return partial(run, server, server.add(shape(size)))

    def chat(turns: int) -> None:
        same_chat = partial(in_chat, thread=secrets.token_hex(8))
        for _ in range(turns):
            run(server, remembering, same_chat, length=200)

    def save(flows: int) -> None:
        for _ in range(flows):
            server.api.post("/flows", json=shapes.models(5) | {"name": secrets.token_hex(8)}).raise_for_status()

    for name, small, work in (
        ("steps", 50, partial(running, shapes.templates)),
        ("items", 100, partial(running, shapes.mapped)),
        ("rounds", 20, partial(running, shapes.looped)),
        ("chat turns", 20, partial(partial, chat)),
        ("saved flows", 20, partial(partial, save)),
    ):
        costs = []
        for size in (small, 10 * small):
            once, before = work(size), _stored(server)
            costs.append((median_ms(once, _TIMES), (_stored(server) - before) / (_TIMES + WARM_UP) / 1024))
        for unit, (less, more) in zip(("ms", "KiB"), zip(*costs, strict=True), strict=True):
            yield f"{small} {name}", less, unit
            yield f"{10 * small:,} {name}", more, f"{unit} ({more / less:.1f}×)"
