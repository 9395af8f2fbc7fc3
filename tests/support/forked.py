"""`flowloom` commands in real processes that start at once: they are forked from one that has imported everything."""

import multiprocessing
import os
from contextlib import suppress

import httpx2

from tests.support.outside import wait_until
from tests.support.server import Server

_IMPORTED = (
    "flowloom.cli",
    "flowloom.ui.app",
    "flowloom.queue.worker",
    "builder.engine.compiler",
    "nodes_library.builtin",
    "nodes_library.models.client",
    "nodes_library.models.chat_model",
    "nodes_library.network",
    "openai.resources",
    "alembic.command",
)
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(list(_IMPORTED))


def _run(arguments, folder, environment, log, first):
    from flowloom.cli import main

    if first:
        first()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    with open(log, "a") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    main(arguments)


class Forked(_forks.Process):
    """With the parts of `subprocess.Popen` that the tests use. The new process calls `first` before anything else."""

    def __init__(self, arguments, folder, settings, log, first=None):
        super().__init__(target=_run, args=(list(arguments), folder, os.environ | settings, log, first))
        log.touch()
        self.start()

    def poll(self):
        return self.exitcode

    def wait(self, seconds):
        self.join(seconds)
        assert self.exitcode is not None, "The process did not end."
        return self.exitcode


class ForkedServer(Server):
    first = None

    def start(self):
        self.process = Forked(["--no-browser", f"--port={self.port}"], self.cwd, self.settings, self.log, self.first)
        wait_until(self._answers, 120)
        return self

    def _answers(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(httpx2.TransportError):
            return self.api.get("/health").is_success
