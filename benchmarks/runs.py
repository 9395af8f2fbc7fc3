"""Times runs through the HTTP API of a warm server, checking every answer."""

import asyncio
import secrets
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import httpx2

from benchmarks import shapes
from benchmarks.echo import calls

Figures = Iterator[tuple[str, float, str]]
"""Each is a name, a number and its unit."""
Request = tuple[str, dict[str, Any]]
"""An address and a body."""
Way = Callable[[str, str], Request]
"""How a message is sent to a flow."""

WARM_UP = 2


def show(figures: Figures) -> None:
    for name, number, unit in figures:
        print(f"{name:<44}{number:>10,.1f} {unit}", flush=True)


def median_ms(work: Callable[[], Any], times: int) -> float:
    taken = []
    for _ in range(WARM_UP + times):
        began = time.perf_counter()
        work()
        taken.append(time.perf_counter() - began)
    return statistics.median(taken[WARM_UP:]) * 1000


def in_chat(flow_id: str, message: str, thread: str | None = None) -> Request:
    return f"/flows/{flow_id}/runs", {"input": message, "thread": thread or secrets.token_hex(8)}


def run(server: Any, flow_id: str, way: Way = in_chat, length: int = 32) -> None:
    address, body = way(flow_id, message := secrets.token_hex(length // 2))
    reply = server.api.post(address, json=body).raise_for_status()
    assert message in reply.text and '"failed"' not in reply.text, reply.text


def reference(server: Any, model_url: str, ways: Sequence[Way] = (in_chat,), times: int = 21) -> Figures:
    """Each flow is timed by the fastest of the `ways`."""
    for name, (document, model_calls) in shapes.REFERENCE.items():
        flow_id, count = server.add(document), 5 if name in ("parallel8", "uneven") else times
        calls(model_url)
        yield name, min(median_ms(partial(run, server, flow_id, way), count) for way in ways), "ms"
        assert calls(model_url) == model_calls * (count + WARM_UP) * len(ways)
    flow_id = server.add(shapes.models(1))
    yield "model1 with 20 clients", asyncio.run(_throughput(server, flow_id, ways[0])), "runs/s"


async def _throughput(server: Any, flow_id: str, way: Way, seconds: float = 10) -> float:
    began, done = time.perf_counter(), 0
    like_the_servers = {name: getattr(server.api, name) for name in ("base_url", "headers", "timeout")}

    async def user() -> None:
        nonlocal done
        async with httpx2.AsyncClient(**like_the_servers, verify=False) as client:
            while time.perf_counter() - began < seconds:
                address, body = way(flow_id, message := secrets.token_hex(16))
                assert message in (await client.post(address, json=body)).raise_for_status().text
                done += 1

    await asyncio.gather(*(user() for _ in range(20)))
    return done / (time.perf_counter() - began)


def first_token(server: Any, flow_id: str, way: Way, sign: str) -> Figures:
    """`sign` is what tells a token's line from the others."""
    taken = []
    for _ in range(21):
        address, body = way(flow_id, message := secrets.token_hex(16))
        began = time.perf_counter()
        with server.api.stream("POST", address, json=body) as reply:
            tokens = [time.perf_counter() for line in reply.iter_lines() if message in line and sign in line]
        taken.append(tokens[0] - began)
    yield "first streamed token", statistics.median(taken) * 1000, "ms"


def runs(server: Any, model_url: str) -> Figures:
    def streamed(flow_id: str, message: str) -> Request:
        address, body = in_chat(flow_id, message)
        return address, body | {"stream": True}

    yield from reference(server, model_url)
    yield from first_token(server, server.add(shapes.models(1)), streamed, '"token"')
