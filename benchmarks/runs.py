"""Times runs through the HTTP API of a warm server, checking every answer."""

import asyncio
import json
import secrets
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import httpx2

from benchmarks import shapes
from benchmarks.echo import calls
from tests.support.harness import flow, llm

Figures = Iterator[tuple[str, float, str]]
"""Each is a name, a number and its unit."""

_WARM_UP = 2


def median_ms(work: Callable[[], Any], times: int) -> float:
    taken = []
    for _ in range(_WARM_UP + times):
        began = time.perf_counter()
        work()
        taken.append(time.perf_counter() - began)
    return statistics.median(taken[_WARM_UP:]) * 1000


def _run(server: Any, flow_id: str, thread: str | None = None) -> None:
    message = secrets.token_hex(16)
    result = server.run(flow_id, message, thread=thread or secrets.token_hex(8))
    assert message in json.dumps(result["output"]), result


def _timed(server: Any, document: dict[str, Any], times: int) -> float:
    flow_id = server.add(document)
    return median_ms(lambda: _run(server, flow_id), times)


def reference(server: Any, model_url: str) -> Figures:
    for name, (document, model_calls) in shapes.REFERENCE.items():
        times = 5 if name in ("parallel8", "uneven") else 21
        calls(model_url)
        yield name, _timed(server, document, times), "ms"
        assert calls(model_url) == model_calls * (times + _WARM_UP)
    yield "model1 with 20 clients", asyncio.run(_throughput(server, server.add(shapes.models(1)))), "runs/s"
    yield "first streamed token", _first_token(server, server.add(shapes.models(1))), "ms"


async def _throughput(server: Any, flow_id: str, seconds: float = 10) -> float:
    began, done = time.perf_counter(), 0

    async def user() -> None:
        nonlocal done
        async with httpx2.AsyncClient(base_url=server.api.base_url, headers=server.api.headers, verify=False) as client:
            while time.perf_counter() - began < seconds:
                message = secrets.token_hex(16)
                reply = await client.post(f"/flows/{flow_id}/runs", json={"input": message, "thread": message})
                assert reply.json()["output"] == message
                done += 1

    await asyncio.gather(*(user() for _ in range(20)))
    return done / (time.perf_counter() - began)


def _first_token(server: Any, flow_id: str) -> float:
    taken = []
    for _ in range(21):
        message = secrets.token_hex(16)
        body = {"model": flow_id, "stream": True, "messages": [{"role": "user", "content": message}]}
        began = time.perf_counter()
        with server.api.stream("POST", f"{server.url}/v1/chat/completions", json=body) as reply:
            taken.append([time.perf_counter() - began for line in reply.iter_lines() if message in line][0])  # noqa: RUF015
    return statistics.median(taken) * 1000


def growth(server: Any) -> Figures:
    """How much more ten times the work costs."""
    for name, shape, small in (
        ("steps", shapes.templates, 50),
        ("items", shapes.mapped, 100),
        ("rounds", shapes.looped, 20),
    ):
        times = [_timed(server, shape(size), 3) for size in (small, 10 * small)]
        yield f"{small} {name}", times[0], "ms"
        yield f"{10 * small:,} {name}", times[1], f"ms ({times[1] / times[0]:.1f}×)"
    remembering = server.add(flow(llm("m", "{{ input }}", memory=True)))

    def chat(turns: int) -> None:
        thread = secrets.token_hex(8)
        for _ in range(turns):
            _run(server, remembering, thread)

    short, long = median_ms(lambda: chat(20), 3), median_ms(lambda: chat(200), 1)
    yield "20 chat turns", short, "ms"
    yield "200 chat turns", long, f"ms ({long / short:.1f}×)"
