"""Real `flowloom worker` processes."""

import os
import signal
import subprocess

from tests.support.outside import wait_until
from tests.support.server import FLOWLOOM


class Worker:
    """`settings` are environment variables. It has a data folder of its own, as it would on another machine."""

    def __init__(self, folder, database_url, *options, **settings):
        folder.mkdir(parents=True)
        self.log = folder / "log"
        shared = {"FLOWLOOM_HOME": str(folder), "FLOWLOOM_DATABASE_URL": database_url, "FLOWLOOM_QUEUE": "true"}
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*FLOWLOOM, "worker", *options], cwd=folder, env=os.environ | shared | settings, stdout=log, stderr=log
            )

    def ready(self):
        wait_until(lambda: "is ready" in self.log.read_text() or self.process.poll() is not None, 120)
        assert self.process.poll() is None, self.log.read_text()
        return self

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def wake(self):
        self.process.send_signal(signal.SIGCONT)

    def kill(self):
        self.process.kill()
        self.process.wait(30)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
