"""A small disk that can really be full: a tmpfs in a mount namespace of its own, which forked commands enter."""

import ctypes
import os
import shutil
import subprocess
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import pytest

from tests.support.forked import Forked, ForkedServer

_MOUNT = 'mount -t tmpfs -o size=8m tmpfs "$0" && echo mounted && exec cat'


def _enter(holder):
    for kind in ("user", "mnt"):
        with open(f"/proc/{holder}/ns/{kind}") as namespace:
            assert ctypes.CDLL(None).setns(namespace.fileno(), 0) == 0


class Disk:
    """Flowloom finds it at `path`, and the test at `seen`."""

    def __init__(self, path, holder):
        self.path, self.seen = path, Path(f"/proc/{holder}/root{path}")
        self._enter = partial(_enter, holder)

    @contextmanager
    def full(self, but=0):
        """Full but for so many bytes."""
        filler = self.seen / "filler"
        with filler.open("wb", buffering=0) as file:
            with suppress(OSError):
                while True:
                    file.write(bytes(4096))
            file.truncate(max(0, os.fstat(file.fileno()).st_size - but))
        yield
        filler.unlink()

    def server(self, **settings):
        """With its data folder on this disk, and its log beside it."""
        server = ForkedServer(self.path.with_name("unused"), FLOWLOOM_HOME=str(self.path / "home"), **settings)
        server.first = self._enter
        return server

    def command(self, *arguments, **settings):
        """Its exit status, and all that it printed."""
        log = self.path.with_name("command.log")
        log.write_text("")
        settings = {"FLOWLOOM_HOME": str(self.path / "home"), **settings}
        status = Forked(map(str, arguments), self.path.parent, settings, log, self._enter).wait(60)
        return status, log.read_text()


@contextmanager
def small_disk(path):
    if not shutil.which("unshare"):
        pytest.skip("needs Linux's unshare, to mount a small disk")
    path.mkdir()
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", _MOUNT, path]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as holder:
        if not holder.stdout.readline():
            pytest.skip(f"this system does not let a test mount a small disk: {holder.stderr.read().strip()}")
        yield Disk(path, holder.pid)
