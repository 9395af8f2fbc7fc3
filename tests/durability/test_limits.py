"""Each limit refuses what is far past it, in a server that the system would end if that took much memory or time."""

import asyncio
import json
from base64 import b64encode

import psutil
import pytest

from flowloom.runner import Overloaded
from tests.support.forked import ForkedServer
from tests.support.harness import flow, group, harness, llm, text
from tests.support.server import model_settings

MB = 1_000_000
MORE_MEMORY, PROCESSOR_SECONDS = 600 * MB, 30


def nested(depth):
    return group(f"g{depth}", only=[nested(depth - 1)]) if depth else text("t", "x")


def aliases():
    levels = [f"  l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 30)]
    return "\n".join(["flowloom: 1", "name: Aliases", "constants:", "  l0: &l0 lol", *levels, "steps: []"])


def refusals(api):
    """What the server says to each, with the words that must be in it."""

    def upload(document):
        return api.post("/flows", content=document if isinstance(document, str) else json.dumps(document))

    def run(*steps, message="x", **more):
        if not (saved := upload(flow(*steps, max_model_calls=3))).is_success:
            return saved
        return api.post(f"/flows/{saved.json()['id']}/runs", json={"input": message, **more})

    yield "5 MB", upload(flow(description="x" * 40 * MB))
    yield "5 MB", upload(aliases())
    yield "2,000 steps", upload(flow(*(text(f"s{number}", "") for number in range(20_000))))
    yield "20 levels", upload(flow(nested(21)))
    yield "20 levels", upload("flowloom: 1\nsteps: " + "[" * MB)
    yield "1 MB", run(message="x" * 20 * MB)
    yield "10,000", run({"id": "each", "type": "for_each"}, message="x\n" * 500_000)
    yield "1000", run({"id": "loop", "type": "repeat", "max_rounds": 10**9, "steps": [text("t", "x")]})
    yield "10 MB", run(text("big", "{{ input }}" * 5_000), message="x" * MB)
    yield "10 MB", run({"id": "loop", "type": "repeat", "max_rounds": 99, "steps": [text("t", "{{ previous }}" * 9)]})
    yield "3 model calls", run({"id": "loop", "type": "repeat", "max_rounds": 1000, "steps": [llm("a", "x")]})
    yield "50 MB", run(files=[{"name": "big.txt", "data": b64encode(b"x" * 51 * MB).decode()}])


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs Linux, to cap another process")
def test_each_limit_refuses_under_a_cap_on_memory_and_time(home, outside):
    with ForkedServer(home, **model_settings(outside.url)) as server:
        process = psutil.Process(server.process.pid)
        process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + MORE_MEMORY,) * 2)
        process.rlimit(psutil.RLIMIT_CPU, (PROCESSOR_SECONDS,) * 2)
        assert [(limit, said.text[:300]) for limit, said in refusals(server.api) if limit not in said.text] == []
    assert "Traceback" not in server.log.read_text()


@pytest.mark.anyio
async def test_a_burst_past_the_limit_on_runs_is_refused_and_not_stored(home, outside):
    gate = outside.gate("slow")
    async with harness(home, outside.url, max_runs=5) as app:
        saved = app.studio.flows.create(flow(llm("a", "slow"))).id
        burst = await asyncio.gather(*(app.start(saved) for _ in range(50)), return_exceptions=True)
        assert [type(each) for each in burst] == [str] * 5 + [Overloaded] * 45
        assert len(app.studio.history.runs.latest(saved, most=50)) == 5
        gate.set()
        await asyncio.gather(*map(app.studio.runs.wait, burst[:5]))
        assert (await app.run(saved)).output == "slow"
