"""The one event loop on which flows run, whichever thread or loop calls them. Their clients all live on it."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from contextvars import Context
from typing import Any, TypeVar

T = TypeVar("T")

_CLOSING_SECONDS = 5

_starting = threading.Lock()
_running: list[tuple[asyncio.AbstractEventLoop, threading.Thread]] = []


def submit(work: Coroutine[Any, Any, T]) -> Future[T]:
    with _starting:
        # A forked process has the loop, but not its thread.
        if not (_running and _running[0][1].is_alive()):
            loop = asyncio.new_event_loop()
            _running[:] = [(loop, threading.Thread(target=loop.run_forever, name="flowloom", daemon=True))]
            _running[0][1].start()
    # In an empty context, the flow's inner graphs do not take up the caller's checkpointer.
    return Context().run(asyncio.run_coroutine_threadsafe, work, _running[0][0])


def close_with(aclose: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """Close clients, if a flow has ever run. It may be called from any thread, and as the process ends."""
    if _running and _running[0][1].is_alive():
        closing = Context().run(asyncio.run_coroutine_threadsafe, aclose(), _running[0][0])
        if threading.current_thread() is not _running[0][1]:
            wait([closing], _CLOSING_SECONDS)
