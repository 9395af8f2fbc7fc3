"""A Langflow server with the parts of `tests.support.server.Server` that the benchmarks use."""

import json
import secrets
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx2

from benchmarks.runs import Request
from benchmarks.shapes import Document
from tests.support.outside import wait_until
from tests.support.server import free_port


def first_api(flow_id: str, message: str, query: str = "") -> Request:
    chat = {"input_type": "chat", "output_type": "chat", "session_id": secrets.token_hex(8)}
    return f"/v1/run/{flow_id}{query}", {"input_value": message, **chat}


def second_api(flow_id: str, message: str) -> Request:
    chat = {"mode": "stream", "session_id": secrets.token_hex(8)}
    return "/v2/workflows", {"flow_id": flow_id, "input_value": message, **chat}


class Langflow:
    def __init__(self, environment: Path, home: Path, model_url: str) -> None:
        self.programs, self.home, self.model_url, self.port = environment / "bin", home, model_url, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.api = httpx2.Client(base_url=f"{self.url}/api", timeout=300)
        self.settings = {
            "HOME": str(home),
            "PATH": "/usr/bin:/bin",
            "LANGFLOW_CONFIG_DIR": str(home),
            "LANGFLOW_SAVE_DB_IN_CONFIG_DIR": "true",
            "LANGFLOW_AUTO_LOGIN": "true",
            "LANGFLOW_SSRF_ALLOWED_HOSTS": "127.0.0.1",
            "DO_NOT_TRACK": "true",
            "PYTHONWARNINGS": "ignore",
            "LANGFLOW_STORE": "false",
            "LANGFLOW_MODELS_DEV_REFRESH": "false",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        }

    def start(self) -> None:
        command = [self.programs / "langflow", "run", "--host=127.0.0.1", f"--port={self.port}", "--no-open-browser"]
        with (self.home / "log").open("a") as log:
            self.process = subprocess.Popen(command, cwd=self.home, env=self.settings, stdout=log, stderr=log)
        wait_until(self._answers, 300)

    def _answers(self) -> bool:
        assert self.process.poll() is None, (self.home / "log").read_text()
        with suppress(httpx2.TransportError):
            return self.api.get(f"{self.url}/health_check").is_success
        time.sleep(0.1)
        return False

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait(60)

    def __enter__(self) -> "Langflow":
        self.start()
        login = {"Authorization": f"Bearer {self.api.get('/v1/auto_login').json()['access_token']}"}
        key = self.api.post("/v1/api_key/", json={"name": "benchmark"}, headers=login).json()["api_key"]
        self.api.cookies.clear()
        self.api.headers["x-api-key"] = key
        groups = self.api.get("/v1/all").json()
        del groups["component_display_names"]
        self._components: dict[str, Any] = {name: each for group in groups.values() for name, each in group.items()}
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def add(self, document: Document) -> str:
        model = {"openai_api_base": self.model_url, "api_key": "none"}
        given = json.dumps({"document": document, "components": self._components, "model": model}).encode()
        translate = [self.programs / "python", "-P", Path(__file__).with_name("translate.py")]
        printed = subprocess.check_output(translate, input=given, cwd=self.home, env=self.settings)
        flow = json.loads(printed.splitlines()[-1])
        return str(self.api.post("/v1/flows/", json=flow).raise_for_status().json()["id"])
