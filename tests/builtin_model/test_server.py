"""The server's life and its locks, on the real model."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import psutil
import pytest

from flowloom.builtin_model import BuiltinModel
from nodes_library.errors import StepError

pytestmark = pytest.mark.builtin_model

QUESTION = {"messages": [{"role": "user", "content": "What is the capital of France?"}], "max_tokens": 10}


@pytest.fixture
def model(tmp_path):
    model = BuiltinModel(tmp_path)
    yield model
    model.stop()


def ask(connection, **headers):
    headers = {"Authorization": f"Bearer {connection.key.get_secret_value()}"} | headers
    url = f"{connection.base_url}/chat/completions"
    return httpx2.post(url, json=QUESTION, headers=headers, timeout=120, trust_env=False)


def test_one_private_server_however_many_ask(model):
    with ThreadPoolExecutor() as threads:
        (connection,) = set(threads.map(lambda _: model.start(), range(3)))
    assert model.status().state == "running"
    process = psutil.Process(model.pid)
    assert {each.laddr.ip for each in process.net_connections() if each.status == "LISTEN"} == {"127.0.0.1"}
    assert connection.key.get_secret_value() not in f"{process.cmdline()} {process.environ()}"
    assert ask(connection, Authorization="Bearer wrong").status_code == 401
    answer = ask(connection, Origin="https://example.com")
    assert "Paris" in answer.json()["choices"][0]["message"]["content"]
    assert answer.headers.get("Access-Control-Allow-Origin") not in ("*", "https://example.com")
    model.stop()
    assert not process.is_running()
    assert model.status().state == "ready"


def test_a_named_file_runs_and_comes_back_after_a_crash(model):
    path = model.prepare()
    model.start(path)
    process = psutil.Process(model.pid)
    process.kill()
    process.wait()
    assert "Paris" in ask(model.start(path)).text


def test_stopping_while_it_starts_leaves_nothing_running(model):
    with pytest.raises(StepError, match="was stopped"):
        model.start(on_progress=lambda status: status.state == "starting" and model.stop())
    assert (model.pid, model.status().state) == (None, "ready")


def test_the_server_ends_when_its_parent_is_killed():
    program = "from flowloom.builtin_model import *; m = BuiltinModel('.'); m.start(); print(m.pid); input()"
    with subprocess.Popen([sys.executable, "-uc", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        server = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    with suppress(psutil.NoSuchProcess):
        for _ in range(300):
            if server.status() == psutil.STATUS_ZOMBIE:
                return
            time.sleep(0.1)
        server.kill()
        pytest.fail("The server outlived its parent.")
