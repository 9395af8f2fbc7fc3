"""One session with an MCP server, over a child process's pipes or streamable HTTP."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from tempfile import TemporaryFile
from typing import Any, TypeVar

import anyio
import httpx2
from mcp import Client, ConnectionClosedError, MCPError, SessionNotFoundError, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from nodes_library import limits, secret_use
from nodes_library.errors import StepError, Unanswered
from nodes_library.network import CURES
from nodes_library.tools.custom.mcp_sessions import Target
from nodes_library.values import shorten

T = TypeVar("T")

START_SECONDS = 90.0
"""A command such as npx downloads its server the first time."""
CALL_SECONDS = 120.0

# The SDK logs what it cannot parse, which may hold a secret. Failures reach the user as messages instead.
logging.getLogger("mcp.client").setLevel(logging.CRITICAL)


class Forgotten(StepError):
    """The server no longer knows this session, so it did not act on the request."""


class Session:
    """The SDK's contexts must be left by the task that entered them, so each session has a task of its own."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self._client: Client | None = None
        self._failure: BaseException | None = None
        self._pipe: Any = None
        self._said = ""
        self._http = _Transport(target)
        self._log = TemporaryFile("a+", encoding="utf-8", errors="replace")  # noqa: SIM115
        self._settled = asyncio.Event()
        self._scope = anyio.CancelScope()
        self._task = asyncio.create_task(self._hold())

    @property
    def alive(self) -> bool:
        hung_up = self._pipe is not None and not self._pipe.statistics().open_send_streams
        return not (self._task.done() or self._failure or hung_up)

    async def use(self, work: Callable[[Client], Awaitable[T]]) -> T:
        await self._settled.wait()
        if self._client is None:
            raise self._explain(self._failure, START_SECONDS)
        try:
            async with asyncio.timeout(CALL_SECONDS):
                return await work(self._client)
        except SessionNotFoundError as error:
            self._failure = error
            raise Forgotten(f"The MCP server '{self.target.name}' keeps ending its session.") from None
        except Exception as error:
            raise self._explain(error, CALL_SECONDS) from None

    async def aclose(self) -> None:
        self._scope.cancel()
        await asyncio.wait([self._task])

    async def _hold(self) -> None:
        try:
            with self._scope:
                self._scope.deadline = anyio.current_time() + START_SECONDS
                async with Client(self._connect(), cache=None, validate_tool_results=False) as client:
                    self._scope.deadline = float("inf")
                    self._client = client
                    self._settled.set()
                    await anyio.sleep_forever()
            self._failure = TimeoutError()
        except Exception as error:
            self._failure = error
        finally:
            self._client = None
            self._said = self._last_words()
            self._log.close()
            self._settled.set()

    @asynccontextmanager
    async def _connect(self) -> AsyncIterator[Any]:
        if self.target.url:
            async with (
                httpx2.AsyncClient(
                    transport=self._http, trust_env=False, timeout=httpx2.Timeout(30, read=None)
                ) as http,
                streamable_http_client(
                    self.target.url, http_client=http, max_sse_event_size=None, keep_open_on_network_error=True
                ) as streams,
            ):
                yield streams
        else:
            # The SDK adds only PATH, HOME and the like to this environment.
            program, *arguments = self.target.command
            child = StdioServerParameters(command=program, args=arguments, env=self.target.environment)
            async with stdio_client(child, self._log) as streams:
                self._pipe = streams[0]
                yield streams

    def _last_words(self) -> str:
        if self._log.closed:
            return self._said
        self._log.seek(max(0, self._log.seek(0, 2) - 20_000))
        lines = secret_use.mask(self._log.read(), self.target.secrets).strip().splitlines()
        return shorten(" ".join(lines[-3:])[-300:], 300)

    def _explain(self, error: BaseException | None, seconds: float) -> StepError:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        refusal, self._http.refusal = self._http.refusal, None
        if isinstance(error, TimeoutError):
            what = f"did not answer within the time limit of {seconds:g} seconds."
        elif refusal:
            what = f"cannot be used. {refusal}"
        elif isinstance(error, OSError) and self.target.command:
            what = f"could not start: '{self.target.command[0]}' cannot be run. Install it, or give its full path."
        elif isinstance(error, ConnectionClosedError) and self.target.url:
            what = f"cannot be reached at {self.target.url}. Check that it is running."
        elif isinstance(error, ConnectionClosedError):
            what = "stopped before it answered." + (f" It said: {said}" if (said := self._last_words()) else "")
        else:
            said = shorten(secret_use.mask(str(error), self.target.secrets), 500)
            what = f"refused: {said}" if isinstance(error, MCPError) else f"gave an answer that cannot be used: {said}"
        kind = Unanswered if isinstance(error, TimeoutError | ConnectionClosedError) else StepError
        return kind(secret_use.mask(f"The MCP server '{self.target.name}' {what}", self.target.secrets))


class _Transport(httpx2.AsyncBaseTransport):
    """Sends the SDK's requests through the address guard, under the same rules as any other request."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.refusal: str | None = None
        """Why the last request failed. The SDK reports all such failures alike."""

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        assert self.target.network
        request.headers["Accept-Encoding"] = "identity"
        try:
            for secret in self.target.secrets:
                secret_use.require_covered(secret, request.url)
                request.headers.update(secret_use.header(secret))
            response = await self.target.network.transport.handle_async_request(request)
        except StepError as error:
            self.refusal = str(error)
            raise httpx2.ConnectError(str(error)) from None
        # A compressed body that was not asked for stays packed, so that the size limit holds.
        for name in ("Set-Cookie", "Content-Encoding"):
            response.headers.pop(name, None)
        if request.method == "POST":
            status = response.status_code
            self.refusal = f"It answered {status}.{CURES[status]}" if status in CURES else None
            assert isinstance(response.stream, httpx2.AsyncByteStream)
            response.stream = _Limited(response.stream, self)
        return response


class _Limited(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, transport: _Transport) -> None:
        self.stream = stream
        self.transport = transport

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for piece in self.stream:
            size += len(piece)
            if size > limits.OUTPUT_BYTES:
                self.transport.refusal = f"Its answer is over the limit of {limits.OUTPUT_BYTES // limits.MB} MB."
                raise httpx2.ReadError(self.transport.refusal)
            yield piece

    async def aclose(self) -> None:
        await self.stream.aclose()
