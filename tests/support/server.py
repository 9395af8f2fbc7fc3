"""A real Flowloom server in a process of its own."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx2

from builder.flow_file import read_flow

ROOT = Path(__file__).parents[2]
API_KEY = "test-api-key"
FLOWLOOM = [sys.executable, "-m", "flowloom"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def model_settings(url, model="scripted", key="test-key"):
    return {"OPENAI_BASE_URL": url, "OPENAI_MODEL": model, "OPENAI_API_KEY": key}


def flowloom(*arguments, stdin=None, **settings):
    """Run the command line in the test's home. `settings` are environment variables."""
    command = [*FLOWLOOM, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | settings, input=stdin, capture_output=True, text=True, timeout=300)


class Server:
    """`settings` are environment variables. Stopping and starting it again is a restart on the same port."""

    def __init__(self, home, command=None, cwd=None, **settings):
        self.home, self.port = Path(home), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.command = [part.format(port=self.port) for part in command or [*FLOWLOOM, "--no-browser", "--port={port}"]]
        self.settings = {"FLOWLOOM_HOME": str(home), "FLOWLOOM_API_KEY": API_KEY, **settings}
        self.cwd = cwd or self.home.parent
        self.log = self.home.parent / f"server-{self.port}.log"
        self.api = httpx2.Client(
            base_url=f"{self.url}/api", headers={"Authorization": f"Bearer {API_KEY}"}, timeout=120
        )

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.cwd, env=os.environ | self.settings, stdout=log, stderr=log
            )
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                self.api.get("/health").raise_for_status()
                return self
            except httpx2.TransportError:
                time.sleep(0.02)
        self.stop()
        raise AssertionError(f"The server did not start:\n{self.log.read_text()}")

    def stop(self, *, kill=False):
        (self.process.kill if kill else self.process.terminate)()
        self.process.wait(30)

    def restart(self, *, kill=False):
        self.stop(kill=kill)
        return self.start()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        self.api.close()

    def flows(self):
        """The flow use cases on this server's database."""
        from flowloom.flows import Flows
        from flowloom.key_safe import KeySafe
        from flowloom.toolbox import Toolbox
        from flowloom.vault import Vault
        from storage.database import Database
        from storage.flows import FlowStore
        from storage.named import NamedStore

        database = Database(f"sqlite:///{self.home / 'flowloom.db'}")
        return Flows(
            FlowStore(database), Toolbox(NamedStore(database, "tool")), KeySafe(Vault(self.home / "secret.key"))
        )

    def add(self, document):
        """Save a document or YAML text, and return its id."""
        return self.flows().create(read_flow(document if isinstance(document, str) else json.dumps(document))).id

    def document(self, flow_id):
        return self.flows().get(flow_id).document

    def run(self, flow_id, message, **more):
        return self.api.post(f"/flows/{flow_id}/runs", json={"input": message, **more}).raise_for_status().json()
