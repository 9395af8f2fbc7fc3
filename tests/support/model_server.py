"""A scripted OpenAI-compatible chat server on real HTTP.

    with ModelServer(lambda request: "Hello") as server:
        ...  # point a connection at server.url, then look at server.requests

The script gets each `Request` and returns text, a dict (sent as JSON, in the way the request asked for), a `Reply`,
`calls(...)`, a `Failure` or `Events`. It runs in a thread of its own, so it may wait on a barrier.
"""

import itertools
import json
import re
import select
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_ids = itertools.count(1)

HANG_UP = object()
"""An answer that closes the connection without a word."""


class Request(dict):
    """The JSON body of a request, with its `path` and lower-cased `headers`."""

    def __init__(self, body, path="", headers=()):
        super().__init__(body)
        self.path = path
        self.headers = dict(headers)

    @property
    def messages(self):
        return self["messages"]

    @property
    def system(self):
        return "\n".join(message["content"] for message in self.messages if message["role"] == "system")

    @property
    def last(self):
        return self.messages[-1]["content"]

    @property
    def user(self):
        """The last user message."""
        return next(message["content"] for message in reversed(self.messages) if message["role"] == "user")

    @property
    def text(self):
        return "\n".join(message.get("content") or "" for message in self.messages)

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.get("tools", [])]

    @property
    def results(self):
        """The tool results since the last user message."""
        since = itertools.takewhile(lambda message: message["role"] != "user", reversed(self.messages))
        return [message["content"] for message in since if message["role"] == "tool"][::-1]

    @property
    def schema(self):
        """The JSON Schema that the answer must follow, given as a response format or as a required tool."""
        if self.get("tool_choice") == "required":
            return self["tools"][0]["function"]["parameters"]
        return self.get("response_format", {}).get("json_schema", {}).get("schema")


@dataclass
class Reply:
    text: str | list[str] = ""
    """A list gives the exact pieces to stream; text is streamed word by word."""
    calls: list = field(default_factory=list)
    """Pairs of a tool's name and its arguments: a dict, or text that is sent as it is."""
    delay: float = 0
    """Seconds before the first byte. The wait ends early when the client hangs up."""
    pause: float = 0
    """Seconds between pieces."""
    finish: str | None = None
    extra: dict = field(default_factory=dict)
    """More fields of the message, such as `reasoning_content`."""
    tokens: tuple[int, int] = (5, 2)


@dataclass
class Failure:
    status: int
    message: str = "Refused."
    code: str | None = None
    headers: dict = field(default_factory=dict)


@dataclass
class Events:
    """An exact HTTP 200 body: a list of server-sent events, or text of another content type."""

    body: list | str
    kind: str = "text/event-stream"


def calls(*pairs, **options):
    """A reply that calls tools: `calls(("add", {"a": 1, "b": 2}))`."""
    return Reply(calls=list(pairs), **options)


def echo(request):
    return request.last


def in_turn(*answers):
    """A script that gives these answers one after another, and then repeats the last."""
    turns = itertools.chain(answers, itertools.repeat(answers[-1]))
    return lambda request: next(turns)


def as_reply(answer, request):
    if isinstance(answer, dict):
        if request.get("tool_choice") == "required":
            return calls((request.tools[0], answer))
        answer = json.dumps(answer, ensure_ascii=False)
    return Reply(answer) if isinstance(answer, str) else answer


def tool_calls(reply):
    return [
        {
            "id": f"call_{next(_ids)}",
            "type": "function",
            "function": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)},
        }
        for name, given in reply.calls
    ]


def usage(reply):
    sent, received = reply.tokens
    return {"prompt_tokens": sent, "completion_tokens": received, "total_tokens": sent + received}


def finish_reason(reply):
    return reply.finish or ("tool_calls" if reply.calls else "stop")


def chunk(delta, finish=None):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return {"id": "chat", "object": "chat.completion.chunk", "created": 1, "model": "scripted", "choices": [choice]}


def chunks(reply, request):
    """The events that stream a reply."""
    pieces = re.findall(r"\s*\S+\s*|\s+", reply.text) if isinstance(reply.text, str) else reply.text
    events = [chunk({"role": "assistant", "content": "", **reply.extra})]
    events += [chunk({"content": piece}) for piece in pieces]
    for index, call in enumerate(tool_calls(reply)):
        arguments = call["function"]["arguments"]
        head = {**call, "index": index, "function": {**call["function"], "arguments": arguments[:3]}}
        events.append(chunk({"tool_calls": [head]}))
        events.append(chunk({"tool_calls": [{"index": index, "function": {"arguments": arguments[3:]}}]}))
    events.append(chunk({}, finish_reason(reply)))
    if request.get("stream_options", {}).get("include_usage"):
        events.append({**chunk({}), "choices": [], "usage": usage(reply)})
    return [*events, "[DONE]"]


def completion(reply):
    message = {"role": "assistant", "content": "".join(reply.text), **reply.extra}
    if reply.calls:
        message["tool_calls"] = tool_calls(reply)
    choice = {"index": 0, "message": message, "finish_reason": finish_reason(reply)}
    return {**chunk({}), "object": "chat.completion", "choices": [choice], "usage": usage(reply)}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.send(json.dumps({"object": "list", "data": [{"id": name} for name in self.server.models]}))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(body, self.path, {name.lower(): value for name, value in self.headers.items()})
        self.server.requests.append(request)
        try:
            answer = as_reply(self.server.script(request), request)
        except Exception as error:
            self.server.faults.append(error)
            answer = Failure(418, f"The script failed: {error!r}")
        try:
            self.answer(answer, request)
        except ConnectionError:
            self.close_connection = True
            self.server.hung_up.set()

    def answer(self, answer, request):
        if answer is HANG_UP:
            raise ConnectionError
        if isinstance(answer, Failure):
            error = {"message": answer.message, "type": "invalid_request_error", "code": answer.code}
            return self.send(json.dumps({"error": error}), answer.status, answer.headers)
        if isinstance(answer, Events):
            if isinstance(answer.body, str):
                return self.send(answer.body, headers={"Content-Type": answer.kind})
            return self.stream(answer.body)
        self.wait(answer.delay)
        if request.get("stream"):
            return self.stream(chunks(answer, request), answer.pause)
        self.send(json.dumps(completion(answer)))

    def wait(self, seconds):
        if seconds and select.select([self.connection], [], [], seconds)[0]:
            raise ConnectionError

    def head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def send(self, text, status=200, headers=()):
        body = text.encode()
        self.head(status, {"Content-Type": "application/json", "Content-Length": len(body), **dict(headers)})
        self.wfile.write(body)

    def stream(self, events, pause=0):
        self.head(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        for event in events:
            data = f"data: {event if isinstance(event, str) else json.dumps(event, ensure_ascii=False)}\n\n".encode()
            self.wait(pause)
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *args):
        pass


class ModelServer(ThreadingHTTPServer):
    """Listens on a free loopback port inside `with`. `script` may be replaced at any time."""

    request_queue_size = 512

    def __init__(self, script=echo, models=("scripted",)):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.models = models
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.sockets = []
        """Every connection that was accepted."""
        self.faults = []
        self.hung_up = threading.Event()
        """Set when a client leaves before its answer is complete."""

    def process_request(self, request, client_address):
        self.sockets.append(request)
        super().process_request(request, client_address)

    def handle_error(self, request, client_address):
        """A client that resets an idle connection is nothing to print."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *raised):
        self.shutdown()
        self.server_close()
        for connection in self.sockets:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        if self.faults:
            raise self.faults[0]
