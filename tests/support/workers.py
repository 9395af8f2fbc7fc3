"""Real `flowloom worker` processes."""

import os
import signal
from contextlib import ExitStack, contextmanager

from tests.support.forked import Forked, ForkedServer
from tests.support.outside import wait_until
from tests.support.server import model_settings

MASTER_KEY = "the same on every machine of the tests"


class Worker:
    """`settings` are environment variables. It has a data folder of its own, as it would on another machine."""

    def __init__(self, folder, database_url, *options, **settings):
        folder.mkdir(parents=True)
        self.log = folder / "log"
        shared = {"FLOWLOOM_HOME": str(folder), "FLOWLOOM_DATABASE_URL": database_url, "FLOWLOOM_QUEUE": "true"}
        self.process = Forked(["worker", *options], folder, shared | settings, self.log)

    def ready(self):
        wait_until(lambda: "is ready" in self.log.read_text() or self.process.poll() is not None, 120)
        assert self.process.poll() is None, self.log.read_text()
        return self

    def freeze(self):
        os.kill(self.process.pid, signal.SIGSTOP)

    def wake(self):
        os.kill(self.process.pid, signal.SIGCONT)

    def kill(self):
        self.process.kill()
        self.process.wait(30)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


@contextmanager
def queued_server(folder, database_url, outside, **settings):
    """A server with one worker. Its `add_worker()` starts another; `workers` lists them. A traceback fails the test."""
    shared = {"FLOWLOOM_SECRET_KEY": MASTER_KEY, "FLOWLOOM_PRIVATE_HOSTS": "127.0.0.1", **settings}
    shared |= model_settings(outside.url)
    server = ForkedServer(folder / "home", FLOWLOOM_DATABASE_URL=database_url, FLOWLOOM_QUEUE="true", **shared)
    with ExitStack() as stack:

        def add_worker():
            worker = Worker(folder / f"worker-{len(server.workers)}", database_url, **shared)
            server.workers.append(stack.enter_context(worker))

        server.workers, server.add_worker = [], add_worker
        server.add = lambda document: server.api.post("/flows", json=document).raise_for_status().json()["id"]
        add_worker()
        yield stack.enter_context(server)
    for each in (server, *server.workers):
        assert "Traceback" not in each.log.read_text(), each.log.read_text()
