"""A server whose data folder looks used: flows, runs, a long chat, versions and documents."""

import asyncio
import os
import secrets
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import shapes
from benchmarks.features import samples
from builder.flow_file import write_yaml
from flowloom.versions import Versions
from tests.support.harness import flow, harness, llm
from tests.support.server import FLOWLOOM, Server, model_settings

Trial = Callable[[], float]
"""Uses a feature once, checks the result, and returns the seconds that the feature itself took."""
Trials = Iterator[tuple[str, Trial]]

USUAL = {
    "steps": 20,
    "flows": 50,
    "runs": 100,
    "turns": 20,
    "items": 100,
    "words": 500,
    "calls": 3,
    "pages": 10,
    "rows": 1000,
    "tests": 50,
    "versions": 10,
    "branches": 5,
    "operations": 20,
}


def timed(work: Callable[..., Any], prepare: Callable[[], Any] | None = None) -> Trial:
    """`work` must return something true. It is given what `prepare` returns."""

    def trial() -> float:
        given = (prepare(),) if prepare else ()
        began = time.perf_counter()
        assert work(*given)
        return time.perf_counter() - began

    return trial


def fresh() -> str:
    return secrets.token_hex(8)


class Scene(Server):
    def __init__(self, folder: Path, model_url: str, scale: int) -> None:
        super().__init__(folder / "home", FLOWLOOM_PRIVATE_HOSTS="127.0.0.1", **model_settings(model_url, "echo-0"))
        self.folder, self.size = folder, {name: usual * scale for name, usual in USUAL.items()}

    def fill(self) -> None:
        size, flows = self.size, self.flows()
        for number in range(size["flows"]):
            flows.create(samples.desk(10) | {"name": f"Flow {number}"})
        self.source = samples.desk(size["steps"])
        self.desk, self.desk_file = self.add(self.source), self.write("desk.yaml", write_yaml(self.source).encode())
        self.gated = self.add(samples.desk(size["steps"], {"id": "ok", "type": "approval"}))
        self.chat = self.add(flow(llm("say", "{{ input }}", memory=True), name="Chat"))
        self.echo = self.add(flow(llm("say", "{{ input }}"), name="Echo"))
        self.each = self.add(samples.each_line(type="llm"))
        self.converter, self.reader = self.add(samples.converter()), self.add(samples.reader())
        self.lines = "\n".join(samples.prose(8, n) for n in range(size["items"]))
        self.essay = samples.prose(size["words"], "essay") + " finis"
        self.cases = samples.cases(size["tests"])
        self.described = f"```yaml\n{write_yaml(shapes.templates(size['steps']))}```"
        """The model repeats it, and so has written that flow."""
        items = self.lines, f"{size['items']} answers"
        self._runs = {
            "Run": (self.desk, "hello", "hello "),
            "Route by meaning": (self.add(samples.router(size["branches"])), "Parcel {} is late", "Routed"),
            "Run an agent": (self.add(samples.agent()), str(size["calls"]), str(size["calls"] + 1)),
            "A model for each item": (self.each, *items),
            "Code for each item": (self.add(samples.each_line(type="code", source="item.split()[-1]")), *items),
            "HTTP for each item": (
                self.add(samples.each_line(type="http", url=self.settings["OPENAI_BASE_URL"])),
                *items,
            ),
            "A flow for each item": (self.add(samples.each_line(type="flow", flow=self.echo)), *items),
        }
        """The features that are one message to a flow: its id, the message, and a part of the answer."""
        for number in range(size["runs"]):
            self.run(self.echo, samples.prose(10, number))
        for number in range(size["turns"]):
            self.run(self.chat, samples.prose(40, number), thread="long")
        asyncio.run(self._keep_versions())
        self.cli("documents", "add", "Manual", self.write("manual.pdf", self.report()))

    def runs(self, send: Callable[[str, str, str], float]) -> Trials:
        """`send` times one of `_runs`. A `{}` in its message is new each time, because a text's meaning is cached."""

        def trial(flow_id: str, message: str, words: str) -> float:
            return send(flow_id, message.format(fresh()), words)

        for feature, given in self._runs.items():
            yield feature, partial(trial, *given)

    async def _keep_versions(self) -> None:
        async with harness(self.home) as app:
            flows = app.studio.flows
            for number in range(self.size["versions"]):
                self.source["steps"][0]["instructions"] = samples.prose(40, number)
                flows.save(self.desk, self.source, flows.get(self.desk).revision)
                app.studio.part(Versions).keep(self.desk)

    def report(self) -> bytes:
        return samples.report(self.size["pages"], fresh())

    def table(self) -> bytes:
        return samples.table(self.size["rows"], fresh())

    def write(self, name: str, content: bytes) -> Path:
        (path := self.folder / name).write_bytes(content)
        return path

    def cli(self, *arguments: object) -> str:
        command = [*FLOWLOOM, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, env=os.environ | self.settings, capture_output=True, text=True)
        assert not done.returncode, done.stderr
        return done.stdout + done.stderr
