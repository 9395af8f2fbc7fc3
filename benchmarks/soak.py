"""Many chats at once for minutes, with editors open beside them: errors, crossed answers, memory and delays.

python -m benchmarks.soak [--chats 200] [--minutes 5] [--editors 20]
"""

import argparse
import asyncio
import os
import statistics
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import count, cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
import psutil
from playwright.sync_api import expect

from benchmarks.echo import echo_model
from benchmarks.editor import chromium
from tests.support.canvas import Canvas
from tests.support.harness import flow, llm, text
from tests.support.server import Server, model_settings

_MODEL = "echo-2000"
_CHAT = flow(
    llm("reply", "{{ input }}", memory=True),
    text("answer", "{{ chat.last }} then {{ reply }}"),
    {"id": "keep", "type": "set", "name": "last", "value": "{{ reply }}"},
)


async def _chats(server: Server, flow_id: str, chats: int, seconds: float) -> tuple[list[float], Counter[str]]:
    """Each sends its next message as soon as it has an answer, which must hold that message and its last one."""
    times, faults, end = list[float](), Counter[str](), time.monotonic() + seconds
    tls = httpx2.create_ssl_context()

    async def chat(name: str) -> None:
        last = ""
        async with httpx2.AsyncClient(headers=server.api.headers, timeout=300, verify=tls) as client:
            for number in count():
                if (began := time.monotonic()) > end:
                    return
                body = {"input": f"{name}/{number}", "thread": name}
                try:
                    result = (await client.post(f"{server.url}/api/flows/{flow_id}/runs", json=body)).json()
                except httpx2.TransportError as error:
                    result = {"error": repr(error)}
                if result["error"] or result["output"] != f"{last} then {body['input']}":
                    faults[result["error"] or "a crossed answer"] += 1
                times.append(time.monotonic() - began)
                last = body["input"]

    await asyncio.gather(*(chat(f"chat-{number}") for number in range(chats)))
    return times, faults


def _edit(canvas: Canvas) -> float:
    """The seconds from letting go of a node until the server has saved it. It is then taken out again."""
    canvas.hold(canvas.entry("template"), canvas.end())
    began = time.monotonic()
    canvas.page.mouse.up()
    canvas.root.locator(".card").nth(1).wait_for()
    canvas.settle()
    seconds = time.monotonic() - began
    canvas.press("Control+z")
    canvas.root.locator(".card").nth(1).wait_for(state="detached")
    return seconds


def _spread(seconds: list[float]) -> str:
    if len(seconds) < 2:
        return "too few to tell"
    worst_twentieth = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    return f"median {statistics.median(seconds):.2f} s, 95% within {worst_twentieth:.2f} s ({len(seconds):,} of them)"


def main(chats: int, minutes: float, editors: int) -> bool:
    with (
        TemporaryDirectory() as folder,
        echo_model() as model,
        Server(Path(folder, "home"), **model_settings(model, _MODEL)) as server,
        chromium() as browser,
        ThreadPoolExecutor(2) as pool,
    ):
        flow_id = server.add(_CHAT)
        server.run(flow_id, "warm")
        context, canvases = browser.new_context(viewport={"width": 1366, "height": 768}), []
        context.set_default_timeout(180_000)
        expect.set_options(timeout=180_000)
        for _ in range(editors):
            page = context.new_page()
            page.goto(f"{server.url}/?flow={server.add(flow(text('first', 'x')))}")
            canvases.append(Canvas(page))
        print("A drop, before the chats:", _spread([_edit(canvas) for canvas in canvases]), flush=True)

        def sample() -> None:
            process, began = psutil.Process(server.process.pid), time.monotonic()
            while not load.done():
                megabytes, spent = process.memory_info().rss / 2**20, time.monotonic() - began
                print(f"{spent:4.0f} s: {megabytes:.0f} MiB, load {os.getloadavg()[0]:.1f}", flush=True)
                wait([load], 30)

        load = pool.submit(asyncio.run, _chats(server, flow_id, chats, minutes * 60))
        pool.submit(sample)
        drops = []
        for canvas in cycle(canvases):
            if not wait([load], 1).not_done:
                break
            drops.append(_edit(canvas))
        times, faults = load.result()
        if "Traceback" in (log := server.log.read_text()):
            faults[log] += 1
    print("A drop, amid the chats:", _spread(drops))
    print("An answer, of which the model takes 2 s:", _spread(times))
    print("Faults:", dict(faults))
    return not faults


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chats", type=int, default=200)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--editors", type=int, default=20)
    raise SystemExit(not main(**vars(parser.parse_args())))
