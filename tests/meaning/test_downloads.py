"""Downloads, from a local server that answers as the hub does."""

import hashlib
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from nodes_library.downloads import HubFile, NotOnHub
from nodes_library.errors import StepError
from nodes_library.meaning import Meaning

CONTENT = random.Random(0).randbytes(3_000_000)
FILE = HubFile("maker/model", "weights.bin")


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.agents.append(self.headers["User-Agent"])
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.send_response(404 if "missing" in self.path else 206 if start else 200)
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", f'"{hashlib.sha256(CONTENT).hexdigest()}"')
        self.send_header("Content-Length", str(len(CONTENT) - start))
        self.end_headers()
        return start

    def do_GET(self):
        self.server.starts.append(start := self.do_HEAD())
        with suppress(ConnectionError):
            self.wfile.write(self.server.content[start:])

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.content, server.starts, server.agents = CONTENT, [], []
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 1_000_000)
    yield server
    server.shutdown()
    server.server_close()


def test_a_file_is_downloaded_once_with_its_size_shown(hub):
    heard = []
    with ThreadPoolExecutor() as threads:
        paths = set(threads.map(lambda _: FILE.fetch("the model", heard.append), range(3)))
    assert [path.read_bytes() for path in paths] == [CONTENT]
    assert "Downloading the model: 1 MB of 3 MB" in [progress.text for progress in heard]
    assert hub.starts == [0]
    assert not any("agent/" in agent for agent in hub.agents)
    hub.agents.clear()
    FILE.fetch("the model")
    assert hub.agents == []


def test_a_download_that_was_given_up_goes_on_where_it_stopped(hub):
    def give_up(progress):
        if progress.fraction > 0.5:
            raise StepError("Stopped")

    with pytest.raises(StepError, match="Stopped"):
        FILE.fetch("the model", give_up)
    assert FILE.cached() is None
    assert FILE.fetch("the model").read_bytes() == CONTENT
    assert hub.starts == [0, 1_000_000]


def test_a_damaged_download_is_not_kept(hub):
    hub.content = CONTENT[::-1]
    with pytest.raises(StepError, match="arrived damaged"):
        FILE.fetch("the model")
    hub.content = CONTENT
    assert FILE.fetch("the model").read_bytes() == CONTENT


def test_a_wrong_name_is_said(hub):
    with pytest.raises(NotOnHub, match=r"no public file maker/model/missing\.gguf"):
        HubFile("maker/model", "missing.gguf").fetch("the model")


@pytest.mark.anyio
async def test_offline_is_said(hub):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(StepError, match=r"reads English.*Connect to the internet"):
        await Meaning().embed(["Hello"], "english")
