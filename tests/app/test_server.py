import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import psutil
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.commands import result
from tests.support.harness import flow, llm, text
from tests.support.model_server import ModelServer, Reply, in_turn
from tests.support.server import ROOT, Server, model_settings


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with (
        ModelServer() as model,
        Server(tmp_path_factory.mktemp("server") / "home", **model_settings(model.url)) as started,
    ):
        yield started
    assert "Traceback" not in started.log.read_text()


def listening(server):
    return {each.laddr.ip for each in psutil.Process(server.process.pid).net_connections() if each.status == "LISTEN"}


def test_it_listens_on_loopback_and_refuses_other_hosts_and_origins(server):
    assert listening(server) == {"127.0.0.1"}
    for path in ("/", "/api/health", "/_stcore/health"):
        assert httpx2.get(server.url + path, headers={"Host": "rebound.example"}).status_code == 400
        assert httpx2.get(server.url + path, headers={"Origin": "http://localhost:1"}).status_code == 403
    for header in ("X-Forwarded-For", "X-Real-IP", "Forwarded"):
        assert "FLOWLOOM_PASSWORD" in httpx2.get(server.url, headers={header: "127.0.0.1"}).json()["error"]
    for host, origin in (
        (f"127.0.0.1:{server.port}", "http://other.example"),
        ("rebound.example", "http://rebound.example"),
    ):
        with socket.create_connection(("127.0.0.1", server.port)) as own, pytest.raises(InvalidStatus):
            connect(f"ws://{host}/_stcore/stream", sock=own, origin=origin)


def test_with_a_password_the_page_needs_a_login_and_guessing_slows_down(home):
    with Server(home, FLOWLOOM_PASSWORD="pässword") as server, httpx2.Client(base_url=server.url) as visitor:
        assert [visitor.get(path).status_code for path in ("/", "/page/runs/x/events", "/api/health")] == [
            401,
            401,
            200,
        ]
        with pytest.raises(InvalidStatus):
            connect(f"ws://127.0.0.1:{server.port}/_stcore/stream")
        assert visitor.post("/flows?a=1", data={"password": "pässword"}).headers["location"] == "/flows?a=1"
        assert visitor.get("/").status_code == 200
        guesses = [httpx2.post(server.url, data={"password": str(n)}).status_code for n in range(6)]
        assert guesses == [401] * 5 + [429]
        claimed = [{"X-Forwarded-For": f"192.0.2.{n}"} for n in range(30)]
        guesses = [
            visitor.post("/", data={"password": "x"}, headers={**each, "Cookie": ""}).status_code for each in claimed
        ]
        assert (guesses[0], guesses[-1], visitor.get("/").status_code) == (401, 429, 200)
        assert [visitor.get(path).status_code for path in ("/logout", "/")] == [303, 401]


@pytest.mark.parametrize(
    "start",
    [
        ["-m", "streamlit", "run", str(ROOT / "app.py"), "--server.headless=true", "--server.port={port}"],
        [str(ROOT / "app.py"), "--no-browser", "--port={port}"],
    ],
    ids=["streamlit", "python"],
)
def test_app_py_starts_everything_on_loopback(home, start):
    with Server(home, [sys.executable, *start]) as server:
        assert listening(server) == {"127.0.0.1"}
        assert server.run(server.add(flow(text("a", "ok"))), "")["output"] == "ok"
        assert httpx2.get(server.url, headers={"Host": "rebound.example"}).status_code == 400


def test_after_a_crash_the_run_goes_on_from_its_last_finished_step(home):
    hanging = threading.Event()
    answers = in_turn("first", Reply("lost", delay=60), "second")

    def script(request):
        if request.last == "first":
            hanging.set()
        return answers(request)

    with (
        ModelServer(script) as model,
        Server(home, **model_settings(model.url)) as server,
        ThreadPoolExecutor() as pool,
    ):
        flow_id = server.add(flow(llm("a", "x"), llm("b", "{{ a }}")))
        pool.submit(server.run, flow_id, "m")
        assert hanging.wait(60)
        server.stop(kill=True)
        with server.flows().store.database.transaction() as connection:
            run_id = connection.exec_driver_sql("SELECT id FROM runs").scalar_one()
        assert result("resume", run_id, **model_settings(model.url))["state"] == {"a": "first", "b": "second"}
        assert [request.last for request in model.requests] == ["x", "first", "first"]
