"""Real `flowloom worker` processes."""

import os
import signal

from tests.support.forked import Forked
from tests.support.outside import wait_until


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
