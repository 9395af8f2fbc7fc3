"""A real PostgreSQL for tests, started once from the binaries on this machine.

Import the fixtures into a conftest.py. `database_url` runs a test on both databases; `postgres_url` on PostgreSQL.
"""

import atexit
import os
import shutil
import signal
import subprocess
import tempfile
import time
from functools import cache
from glob import glob
from importlib.util import find_spec
from itertools import count
from pathlib import Path

import pytest

from tests.support.server import free_port

_PLACES = ("/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/opt/homebrew/opt/postgresql*/bin")


def find_binaries():
    folders = [folder for place in _PLACES for folder in sorted(glob(place), reverse=True)]
    initdb = shutil.which("initdb", path=os.pathsep.join([os.environ.get("PATH", ""), *folders]))
    return initdb and Path(initdb).resolve().parent


class Postgres:
    """On a free loopback port. It refuses to run as root, so root runs it as `nobody`."""

    def __init__(self, *, fsync=False):
        self.binaries, self.port, self.fsync = find_binaries(), free_port(), fsync
        self.folder = Path(tempfile.mkdtemp(prefix="flowloom-postgres-"))
        self._as = {"user": "nobody"} if hasattr(os, "geteuid") and os.geteuid() == 0 else {}
        self._numbers = count(1)
        if self._as:
            shutil.chown(self.folder, "nobody")
        initdb = [self.binaries / "initdb", "-D", "data", "-U", "flowloom", "-A", "trust", "-E", "UTF8", "--locale=C"]
        subprocess.run([*initdb, "--no-sync"], cwd=self.folder, check=True, capture_output=True, **self._as)

    def start(self):
        import psycopg

        settings = [
            f"port={self.port}",
            "listen_addresses=127.0.0.1",
            "unix_socket_directories=",
            f"fsync={self.fsync}",
        ]
        command = [self.binaries / "postgres", "-D", "data", *(f"--{setting}" for setting in settings)]
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log, **self._as)
        while self.process.poll() is None:
            try:
                self.execute("SELECT 1")
                return self
            except psycopg.OperationalError:
                time.sleep(0.05)
        raise AssertionError(f"PostgreSQL did not start:\n{(self.folder / 'log').read_text()}")

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait(60)

    def url(self, database):
        return f"postgresql://flowloom@127.0.0.1:{self.port}/{database}"

    def execute(self, statement):
        import psycopg

        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def new_database(self):
        name = f"test_{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)


@cache
def _shared():
    server = Postgres().start()
    atexit.register(server.__exit__)
    return server


@pytest.fixture
def postgres():
    missing = "the extra `postgres`" if not find_spec("procrastinate") else None if find_binaries() else "PostgreSQL"
    if missing:
        (pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip)(f"needs {missing} installed")
    return _shared()


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    return (
        f"sqlite:///{tmp_path / 'flows.db'}" if request.param == "sqlite" else request.getfixturevalue("postgres_url")
    )
