"""Kills a busy server at random moments, and checks that nothing is lost or repeated.

python -m benchmarks.kills [--kills 100] [--seed 0] [--postgres]
"""

import argparse
import os
import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx2

from tests.support.forked import ForkedServer
from tests.support.harness import flow, group, llm, text
from tests.support.model_server import Request
from tests.support.outside import Outside, wait_until
from tests.support.postgres import Postgres
from tests.support.server import Server, model_settings

_CLIENTS = 4
_AFTER = {"a": "b", "b": "post", "post": "d", "c1": "d", "c2": "d", "d": "e"}
"""For each call, one that is made only after it has finished."""


class Witness(Outside):
    """Knows by itself that a step has finished: a later one has called."""

    def __init__(self) -> None:
        super().__init__()
        self.faults_seen: list[str] = []

    def _answer(self, request: Request) -> Any:
        said = request.get("note") or request.last
        step, name = said.split()
        if self.seen[f"{_AFTER.get(step)} {name}"] or (step == "post" and self.seen[said]):
            self.faults_seen.append(f"'{said}' was repeated")
        answer = super()._answer(request)
        time.sleep(random.uniform(0, 0.06))
        return answer


def _document(witness: Witness) -> dict[str, Any]:
    def call(step: str) -> dict[str, Any]:
        return llm(step, step + " {{ input }}")

    each = {"id": "each", "type": "for_each", "items": ["c1", "c2"], "steps": [llm("c", "{{ item }} {{ input }}")]}
    both = group("both", send=[call("b"), witness.post("post", "post {{ input }}")], each=[each])
    tally = {"id": "tally", "type": "set", "name": "count", "value": "{{ chat.count | plus: 1 }}"}
    ending = text("answer", "{{ ok }} {{ e }} {{ chat.count }}")
    return flow(call("a"), both, call("d"), {"id": "ok", "type": "approval"}, tally, call("e"), ending)


class Trial:
    def __init__(self, server: Server, witness: Witness) -> None:
        self.server, self.witness, self.over = server, witness, threading.Event()
        self.faults, self.tally = witness.faults_seen, Counter[str]()
        self.flow, self.edited = (self._ask("POST", "/flows", each)["id"] for each in (_document(witness), flow()))

    def _ask(self, method: str, path: str, body: Any = None) -> Any:
        return self.server.api.request(method, path, json=body).raise_for_status().json()

    def _until_answered(self, request: Callable[[], Any]) -> Any:
        while True:
            with suppress(httpx2.TransportError):
                return request()
            time.sleep(0.1)

    def _get(self, path: str) -> Any:
        return self._until_answered(partial(self._ask, "GET", path))

    def save_flows(self) -> None:
        """Each save names its own revision, so a half-written one would show."""
        revision = 1
        while not self.over.is_set():
            found = self._get(f"/flows/{self.edited}")
            if found["revision"] < revision or (found["description"] or "1").split()[0] != str(found["revision"]):
                self.faults.append(f"The save of revision {revision} was lost")
            with suppress(httpx2.TransportError):
                document = flow(description=f"{found['revision'] + 1} {'x' * 5000}")
                body = {"document": document, "revision": found["revision"]}
                revision = self._ask("PUT", f"/flows/{self.edited}", body)["revision"]
                self.tally["saves"] += 1

    def chat(self, client: int) -> None:
        for number in count():
            if self.over.is_set():
                return
            name = f"{client}-{number}"
            try:
                body = {"input": name, "thread": name, "background": True}
                run = self._ask("POST", f"/flows/{self.flow}/runs", body)["run"]
            except httpx2.TransportError:
                self._get("/health")
            else:
                self._see_through(run, name)

    def _see_through(self, run: str, name: str) -> None:
        answered = set()
        while (result := self._get(f"/runs/{run}?wait=true"))["status"] == "waiting":
            question = result["waiting"][0]
            if question["id"] in answered:
                self.faults.append(f"The answer to {question['id']} of {name} was lost")
            # As a person would: look whether the request arrived, and have it sent again only if it did not.
            value = "yes" if question["step"] == "ok" or self.witness.seen[f"post {name}"] else None
            with suppress(httpx2.TransportError):
                self._ask("POST", f"/runs/{run}/resume", {"approved": True, "value": value, "background": True})
                answered.add(question["id"])
                self.tally["approvals" if question["step"] == "ok" else "questions about a cut-off request"] += 1
        if result["output"] != f"yes e {name} 1" or self.witness.seen[f"post {name}"] != 1:
            self.faults.append(f"Run {name} ended {result['status']}: {result['output']} {result['error']}")
        self.tally["runs"] += 1


def measure(folder: Path, kills: int, seed: int, **settings: str) -> dict[str, Any]:
    chance = random.Random(seed)
    with (
        Witness() as witness,
        ForkedServer(
            folder / "home", FLOWLOOM_PRIVATE_HOSTS="127.0.0.1", **model_settings(witness.url), **settings
        ) as server,
        ThreadPoolExecutor(_CLIENTS + 1) as pool,
    ):
        trial = Trial(server, witness)
        clients = [pool.submit(trial.save_flows), *(pool.submit(trial.chat, number) for number in range(_CLIENTS))]
        try:
            for number in range(kills):
                calls = len(witness.requests)
                if number % 5 != 4:  # Every fifth falls into the recovery from the one before.
                    wait_until(lambda: len(witness.requests) > calls, 120)  # noqa: B023
                time.sleep(chance.uniform(0, 1))
                server.restart(kill=True)
        finally:
            trial.over.set()
        for client in clients:
            client.result()
        # A run whose start was never acknowledged has no client, but must come to rest as well.
        for run in trial._get(f"/flows/{trial.flow}/runs?limit=1000"):
            if run["status"] != "done":
                trial._see_through(run["run"], run["input"])
        if "Traceback" in server.log.read_text():
            trial.faults.append(server.log.read_text())
        again = sum(times - 1 for times in witness.seen.values())
    return {"kills": kills, **trial.tally, "model calls cut off and made again": again, "faults": trial.faults}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--postgres", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        url = stack.enter_context(Postgres(fsync=True)).new_database() if options.postgres else ""
        scratch = Path(stack.enter_context(TemporaryDirectory()))
        outcome = measure(scratch, options.kills, options.seed, FLOWLOOM_DATABASE_URL=url)
    for what, figure in {**outcome, "load": os.getloadavg()}.items():
        print(f"{what}: {figure}")
    raise SystemExit(bool(outcome["faults"]))
