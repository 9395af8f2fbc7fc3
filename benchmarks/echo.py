"""A stand-in model for timing: it repeats the last message, after the milliseconds in its name, as in `echo-300`."""

import asyncio
import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2
import uvicorn
from starlette.types import Receive, Scope, Send

from tests.support.server import ROOT, free_port

_calls = [0]


def _reply(request: dict[str, Any]) -> Iterator[str]:
    """A stream has a chunk for each word. Given a tool, it calls that as many times as the message says."""
    messages = request["messages"]
    said: dict[str, Any] = {"role": "assistant", "content": messages[-1]["content"]}
    if tools := request.get("tools"):
        made = sum(message["role"] == "tool" for message in messages)
        call = {"name": tools[0]["function"]["name"], "arguments": json.dumps({"a": made, "b": 2})}
        if made < int(messages[-1 - 2 * made]["content"]):
            said = {
                "role": "assistant",
                "tool_calls": [{"index": 0, "id": f"c{made}", "type": "function", "function": call}],
            }
    whole = {"id": "echo", "model": request["model"]}
    usage = {"usage": {"prompt_tokens": 5, "completion_tokens": 2, "total_tokens": 7}}
    if not request.get("stream"):
        yield json.dumps(whole | usage | {"choices": [{"index": 0, "message": said, "finish_reason": "stop"}]})
        return
    *words, last = [{"content": word} for word in re.findall(r"\s*\S+", said.get("content") or "")] or [said]
    for word in words:
        yield f"data: {json.dumps(whole | {'choices': [{'index': 0, 'delta': word}]})}\n\n"
    choice = {"index": 0, "delta": {"role": "assistant", **last}, "finish_reason": "stop"}
    yield f"data: {json.dumps(whole | usage | {'choices': [choice]})}\n\ndata: [DONE]\n\n"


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
        text = "".join(_reply(request))
        kind = b"text/event-stream" if request.get("stream") else kind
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
