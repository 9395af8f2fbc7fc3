"""An empty Flowloom against one with 1,000 flows and 100,000 runs, taking turns so that both meet the same noise.

python -m benchmarks.history [--flows 1000] [--runs 100000]
"""

import argparse
import asyncio
import os
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser

from benchmarks.editor import chromium
from flowloom.backups import back_up
from storage.tables import chats, journal, runs
from tests.support.canvas import Canvas
from tests.support.harness import flow, harness, text
from tests.support.server import Server

_FLOW = flow(*(text(f"s{number}", "{{ input }}") for number in range(3)))


async def _fill(home: Path, flows: int, stored: int) -> str:
    """Copies of one real run, in chats of ten. Half belong to the flow whose id this returns."""
    async with harness(home) as app:
        studio = app.studio
        others = [studio.flows.create(_FLOW | {"name": f"Flow {number}"}).id for number in range(flows - 1)]
        busy = studio.flows.create(_FLOW).id
        real = studio.history.run((await app.run(busy, "A message of usual length. " * 5, thread="t")).run)
        entries = studio.history.runs.entries(real.id)
        with studio.database.transaction() as connection:
            for chat in range(stored // 10):
                began = real.started - stored + chat * 10
                where = {"flow": busy if chat % 2 else others[chat // 2 % len(others)], "chat": f"chat-{chat}"}
                copies = [vars(real) | where | {"id": f"{chat * 10 + n:033x}", "started": began + n} for n in range(10)]
                connection.execute(runs.insert(), copies)
                connection.execute(
                    journal.insert(), [entry | {"run": run["id"]} for run in copies for entry in entries]
                )
                listed = {"flow": where["flow"], "name": where["chat"], "title": "A chat", "updated": began}
                connection.execute(chats.insert(), listed)
        if stored:
            began = time.monotonic()
            size = back_up(studio.config).file.stat().st_size
            print(f"A backup of {size / 2**20:.0f} MiB took {time.monotonic() - began:.1f} s")
    return busy


def _restart(server: Server, _: str) -> None:
    server.restart()


def _open(browser: Browser, server: Server, flow_id: str) -> None:
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.set_default_timeout(180_000)
        page = context.new_page()
        page.goto(f"{server.url}/?flow={flow_id}")
        Canvas(page)
        page.get_by_text("Final state").first.wait_for()


def _compare(what: str, work: Callable[[Server, str], object], both: list[tuple[Server, str]], times: int) -> None:
    seconds: list[list[float]] = [[], []]
    for _ in range(times + 1):
        for own, subject in zip(seconds, both, strict=True):
            began = time.monotonic()
            work(*subject)
            own.append(time.monotonic() - began)
    empty, full = (statistics.median(own[1:]) * 1000 for own in seconds)
    print(
        f"{what}: {empty:,.0f} ms, then {full:,.0f} ms, {full / empty:.2f}× (load {os.getloadavg()[0]:.1f})", flush=True
    )


def compare(homes: list[Path], ids: list[str]) -> None:
    with Server(homes[0]) as empty, Server(homes[1]) as full, chromium() as browser:
        both = list(zip((empty, full), ids, strict=True))
        _compare("A run", lambda server, flow_id: server.run(flow_id, "x"), both, 100)
        _compare("A run in a chat", lambda server, flow_id: server.run(flow_id, "x", thread="t"), both, 100)
        _compare("Opening the editor", partial(_open, browser), both, 5)
        _compare("Restarting the server", _restart, both, 3)


def main(flows: int, runs: int) -> None:
    with TemporaryDirectory() as folder:
        homes = [Path(folder, name) for name in ("empty", "full")]
        compare(homes, [asyncio.run(_fill(homes[0], 1, 0)), asyncio.run(_fill(homes[1], flows, runs))])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flows", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=100_000)
    main(**vars(parser.parse_args()))
