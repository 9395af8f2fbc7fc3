"""Two workers against one, and how soon another finishes the run of a killed one, with the default timeouts.

python -m benchmarks.workers
"""

import asyncio
import os
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.harness import Harness, flow, harness, llm
from tests.support.model_server import Reply
from tests.support.outside import Outside
from tests.support.postgres import Postgres
from tests.support.server import model_settings
from tests.support.workers import Worker

_RUNS = 80
_MODEL_SECONDS = 15


async def _batch(app: Harness, flow_id: str, runs: int) -> float:
    began = time.monotonic()
    results = await asyncio.gather(*(app.run(flow_id, str(number)) for number in range(runs)))
    assert [result.output for result in results] == [str(number) for number in range(runs)]
    return time.monotonic() - began


async def main(folder: Path, url: str, model: Outside, stack: ExitStack) -> None:
    def worker(name: str) -> Worker:
        return stack.enter_context(Worker(folder / name, url, **model_settings(model.url))).ready()

    async with harness(folder / "server", database_url=url, queue=True) as app:
        first = worker("first")
        model.hang.add("b")
        run_id = await app.start(flow(llm("a", "a"), llm("b", "b")))
        await model.reached("b")
        worker("second")
        first.kill()
        killed = time.monotonic()
        assert (await app.studio.runs.wait(run_id)).output == "b" and model.seen == {"a": 1, "b": 2}
        print(f"Another worker finished a killed one's run after {time.monotonic() - killed:.1f} s")

        model.script = lambda request: Reply(request.last, delay=_MODEL_SECONDS)
        slow = app.studio.flows.create(flow(llm("a", "{{ input }}"))).id
        one = await _batch(app, slow, _RUNS)
        worker("third")
        await _batch(app, slow, 40)  # The new worker opens its model client.
        two = await _batch(app, slow, _RUNS)
        print(f"{_RUNS} runs of a {_MODEL_SECONDS} s model: one worker {one:.1f} s, two {two:.1f} s, {one / two:.2f}×")
        print("Load:", os.getloadavg())


if __name__ == "__main__":
    with (
        TemporaryDirectory() as scratch,
        Postgres(fsync=True) as postgres,
        Outside() as outside,
        ExitStack() as workers,
    ):
        asyncio.run(main(Path(scratch), postgres.new_database(), outside, workers))
