"""A stand-in model for timing: it repeats the last message, after the milliseconds in its name, as in `echo-300`."""

import asyncio
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import httpx2
import uvicorn
from starlette.types import Receive, Scope, Send

from tests.support.server import ROOT, free_port

_calls = [0]


async def _app(scope: Scope, receive: Receive, send: Send) -> None:
    """Any GET gives the number of calls since the last one."""
    body, more = b"", True
    while more:
        message = await receive()
        body, more = body + message.get("body", b""), message.get("more_body", False)
    kind = b"application/json"
    if scope["method"] == "GET":
        text, _calls[0] = str(_calls[0]), 0
    else:
        request = json.loads(body)
        _calls[0] += 1
        if delay := int(request["model"].rpartition("-")[2]):
            await asyncio.sleep(delay / 1000)
        said = {"role": "assistant", "content": request["messages"][-1]["content"]}
        choice = {"index": 0, "delta" if request.get("stream") else "message": said, "finish_reason": "stop"}
        usage = {"prompt_tokens": 5, "completion_tokens": 2, "total_tokens": 7}
        text = json.dumps({"id": "echo", "model": request["model"], "choices": [choice], "usage": usage})
        if request.get("stream"):
            kind, text = b"text/event-stream", f"data: {text}\n\ndata: [DONE]\n\n"
    headers = [(b"content-type", kind), (b"content-length", b"%d" % len(text))]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": text.encode()})


@contextmanager
def echo_model() -> Iterator[str]:
    """The address of the model, which runs in a process of its own."""
    port = free_port()
    url = f"http://127.0.0.1:{port}/v1"
    with subprocess.Popen([sys.executable, "-m", __name__, str(port)], cwd=ROOT) as process:
        try:
            for _ in range(300):
                try:
                    calls(url)
                    break
                except httpx2.TransportError:
                    time.sleep(0.1)
            yield url
        finally:
            process.terminate()


def calls(url: str) -> int:
    return int(httpx2.get(url).text)


if __name__ == "__main__":
    uvicorn.run(_app, port=int(sys.argv[1]), log_level="error", lifespan="off", timeout_keep_alive=60)
