"""Gets, starts and stops the built-in chat model, and says how that is going."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import SecretStr

from flowloom.builtin_model import smollm
from flowloom.builtin_model.sources import Source
from nodes_library.connection import Connection
from nodes_library.downloads import Progress, size_text
from nodes_library.errors import StepError
from nodes_library.llama.server import LlamaServer

CONNECTION_NAME = "Built-in model"
CONTEXT_TOKENS = 8192
ANSWER_TOKENS = 1024

State = Literal["absent", "downloading", "converting", "ready", "starting", "running", "failed"]


@dataclass(frozen=True)
class Status:
    state: State
    text: str
    """One line for the page. When `failed`, what went wrong and what to do."""
    model: str = ""
    fraction: float | None = None
    """How far `downloading` or `converting` has come, from 0 to 1."""
    download_bytes: int | None = None
    """The most that the default model downloads; unknown for another."""
    memory_bytes: int | None = None
    """About what the default model takes while it runs; unknown for another."""


Watcher = Callable[[Status], None]


class Stopped(StepError):
    def __init__(self) -> None:
        super().__init__("The built-in model was stopped before it was ready. Start it again to go on.", final=True)


class BuiltinModel:
    """Safe to share between threads. A `source` is a GGUF's path or `owner/repo/file.gguf`; None is the default model.

    Models are kept in the Hugging Face cache, for every home on this computer. `folder` is where to look for a
    source given as a bare file name.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = Path(folder)
        self._work = threading.Lock()
        self._stops = 0
        self._typed: str | Path | None = None
        self._source = Source()
        self._news: Status | None = None
        self._server: LlamaServer | None = None

    @property
    def pid(self) -> int | None:
        """The server's process, while there is one."""
        server = self._server
        return server.pid if server and server.alive else None

    def status(self, source: str | Path | None = None) -> Status:
        """The work in hand or the last failure; else how `source` stands, by default the one last used.

        Never waits, and makes no network call.
        """
        news = self._news
        if news and (news.state != "failed" or source in (None, self._typed)):
            return news
        try:
            chosen = self._parse(source) if source else self._source
        except StepError as error:
            return Status("failed", str(error))
        path, server = chosen.cached(), self._server
        if server and server.alive and server.model == path:
            return described(chosen, "running", f"{chosen.name} is running on this computer.")
        if path:
            return described(chosen, "ready", f"{chosen.name} is on this computer, and starts when a flow needs it.")
        download, memory = size_text(smollm.DOWNLOAD_BYTES), size_text(smollm.MEMORY_BYTES)
        needs = "" if chosen.place else f" It is a download of up to {download}, and needs {memory} of memory."
        return described(chosen, "absent", f"{chosen.name} is not on this computer yet.{needs}")

    def prepare(self, source: str | Path | None = None, on_progress: Watcher | None = None) -> Path:
        """The model's file, downloaded and converted if need be. Blocks, and raises `StepError` on failure."""
        with self._working(source, on_progress) as tell:
            return self._fetch(tell)

    def start(self, source: str | Path | None = None, on_progress: Watcher | None = None) -> Connection:
        """A connection to the model, which is prepared and started first unless it is running. Blocks.

        The address and key are new after each start, so ask again for each use and do not store them.
        """
        with self._working(source, on_progress) as tell:
            path, server = self._fetch(tell), self._server
            if not (server and server.alive and server.model == path):
                if server:
                    server.stop()
                server = self._server = LlamaServer(path, settings(self._source))
                try:
                    tell("starting", f"Starting {self._source.name}", None)
                    server.wait_until_ready()
                except BaseException:
                    server.stop()
                    raise
            return Connection(
                name=CONNECTION_NAME,
                base_url=f"{server.url}/v1",
                key=SecretStr(server.key),
                preset="llamacpp",
                model=self._source.name,
            )

    def stop(self) -> None:
        """Ends the server, and gives up a download in hand; what has arrived is kept for next time."""
        self._stops += 1
        if server := self._server:
            server.stop()

    def _parse(self, source: str | Path | None) -> Source:
        return Source.parse(self.folder / source if source and os.path.isfile(self.folder / source) else source)

    def _fetch(self, tell: Callable[[State, str, float | None], None]) -> Path:
        def report(progress: Progress) -> None:
            tell(progress.stage, progress.text, progress.fraction)

        if not self._source.cached():
            tell("downloading", f"Looking for {self._source.name}", 0)
        return self._source.fetch(report)

    @contextmanager
    def _working(
        self, source: str | Path | None, watcher: Watcher | None
    ) -> Iterator[Callable[[State, str, float | None], None]]:
        """One piece of work at a time, with its progress and its failure shown by `status`."""
        stops = self._stops

        def tell(state: State, text: str, fraction: float | None) -> None:
            if self._stops != stops:
                raise Stopped
            self._news = replace(described(self._source, state, text), fraction=fraction)
            if watcher:
                watcher(self._news)

        with self._work:
            failure, self._typed = None, source
            try:
                self._source = self._parse(source)
                yield tell
            except StepError as error:
                if self._stops != stops:
                    raise Stopped from None
                failure = described(self._source, "failed", str(error))
                raise
            finally:
                self._news = failure


def described(source: Source, state: State, text: str) -> Status:
    if source.place:
        return Status(state, text, source.name)
    return Status(state, text, source.name, download_bytes=smollm.DOWNLOAD_BYTES, memory_bytes=smollm.MEMORY_BYTES)


def settings(source: Source) -> dict[str, Any]:
    """One request at a time: on a CPU, more at once are no faster and can together overflow the context."""
    common = {"n_ctx": CONTEXT_TOKENS, "n_parallel": 1, "n_predict": ANSWER_TOKENS, "cache_ram_mib": 512}
    if not source.name.lower().startswith("smollm2"):
        return common | {"n_predict": CONTEXT_TOKENS // 2}
    return common | {"chat_template": smollm.TEMPLATE.read_text("utf-8"), "sampling.temp": 0.0}
