"""llama.cpp's server in a child process, on loopback and behind a random key."""

import json
import secrets
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from nodes_library.errors import StepError

LOAD_SECONDS = 600
ANSWER_SECONDS = 120
PRIVATE = {
    "hostnames": ["127.0.0.1"],
    "port": 0,
    "cors_origins": "https://nowhere.invalid",
    "cors_origins_explicit": True,
    "cors_credentials": False,
    "ui": False,
    "endpoint_slots": False,
    "offline": True,
    "verbosity": 1,
}


class LlamaServer:
    """Starts loading at once. `settings` are fields of llama.cpp's `common_params`, with dots for inner ones."""

    def __init__(self, model: Path, settings: Mapping[str, Any]) -> None:
        self.model = model
        self.key = secrets.token_urlsafe(32)
        self.url = ""
        self._errors: deque[str] = deque(maxlen=20)
        # In a session of its own, Ctrl+C reaches only the parent. The key travels by pipe, where `ps` cannot see it.
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("child.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
        assert self._process.stdin
        self._listener = threading.Thread(target=self._listen, name="llama-errors", daemon=True)
        self._listener.start()
        settings = {**settings, **PRIVATE, "model.path": str(model), "api_keys": [self.key]}
        print(json.dumps(settings), file=self._process.stdin, flush=True)

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def wait_until_ready(self) -> None:
        assert self._process.stdout
        patience = threading.Timer(LOAD_SECONDS, self.stop)
        patience.daemon = True
        patience.start()
        with self._process.stdout as output:
            self.url = output.readline().strip()
        patience.cancel()
        if not self.url:
            self.stop()
            self._listener.join()
            reason = self._errors[0] if self._errors else "it ended without a word, perhaps for lack of memory"
            raise StepError(
                f"llama.cpp could not load {self.model}: {reason}. If the file is damaged, delete it and get it again.",
                final=True,
            )

    def post(self, path: str, body: Mapping[str, Any]) -> Any:
        connection = HTTPConnection(self.url.removeprefix("http://"), timeout=ANSWER_SECONDS)
        try:
            connection.request("POST", path, json.dumps(body), {"Authorization": f"Bearer {self.key}"})
            response = connection.getresponse()
            answer = json.load(response)
        except OSError:
            raise StepError("The local model stopped while it was working. Try again.") from None
        finally:
            connection.close()
        if response.status != 200:
            raise StepError(f"The local model refused the request: {answer['error']['message']}")
        return answer

    def stop(self) -> None:
        """The server holds nothing that needs saving, so it is ended at once."""
        assert self._process.stdin
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            self._process.stdin.close()

    def _listen(self) -> None:
        assert self._process.stderr
        with self._process.stderr as lines:
            self._errors.extend(line.split(" E ", 1)[-1].strip() for line in lines if line.strip())
