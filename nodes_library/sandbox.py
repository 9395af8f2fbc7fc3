"""Runs Python snippets in Monty worker processes, which have no files, sockets or environment."""

import asyncio
import json
import os
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from nodes_library import limits, snippets
from nodes_library.errors import StepError
from nodes_library.values import shorten

if TYPE_CHECKING:
    from pydantic_monty import AsyncMonty, MontyError

SECONDS = 10.0
MEMORY_BYTES = 256 * limits.MB
PRINTED_BYTES = 1 * limits.MB


@dataclass(frozen=True)
class Result:
    value: Any
    printed: str


class Sandbox:
    """The workers start with the first snippet. Each snippet starts from nothing; cancelling it ends its worker."""

    def __init__(self, seconds: float = SECONDS, memory_bytes: int = MEMORY_BYTES) -> None:
        self.seconds = seconds
        self.memory_bytes = memory_bytes
        self._pool: AsyncMonty | None = None
        self._starting = asyncio.Lock()
        self._exits = AsyncExitStack()

    async def run(self, source: str, names: Mapping[str, Any], seconds: float | None = None) -> Result:
        """Run a snippet with `names` as its variables. One that only prints has what it printed as its value."""
        from pydantic_monty import CollectString, MontyError

        if problem := snippets.problem(source):
            raise StepError(problem, final=True)
        seconds = seconds or self.seconds
        printed = CollectString(PRINTED_BYTES)
        offset = datetime.now().astimezone().utcoffset()
        checkout = (await self._workers()).checkout(
            limits={
                "max_feed_duration_secs": seconds,
                "max_total_sleep_secs": seconds,
                "max_memory": self.memory_bytes,
            },
            os_policy={
                "timezone": {"offset_seconds": int(offset.total_seconds()) if offset else 0},
                "sleep_system_max": float("inf"),
            },
        )
        try:
            async with checkout as session:
                await session.feed_run(snippets.PRELUDE)
                text = await session.feed_run(snippets.finishing(source), inputs=dict(names), print_callback=printed)
        except MontyError as error:
            raise StepError(self._explain(error, source, seconds), final=True) from None
        return Result(_value(text, printed.output), printed.output)

    async def aclose(self) -> None:
        self._pool = None
        await self._exits.aclose()

    async def _workers(self) -> "AsyncMonty":
        from pydantic_monty import AsyncMonty

        async with self._starting:
            if self._pool is None:
                # More workers than cores, so that a few slow snippets do not hold up the quick ones.
                pool = AsyncMonty(max_processes=max(8, os.cpu_count() or 1))
                self._pool = await self._exits.enter_async_context(pool)
            return self._pool

    def _explain(self, error: "MontyError", source: str, seconds: float) -> str:
        from pydantic_monty import MontyCrashedError, MontyRuntimeError, MontySyntaxError

        cause = error.exception()
        crashed = isinstance(error, MontyCrashedError)
        if (crashed and getattr(error, "timed_out", False)) or _limit(cause, TimeoutError):
            return (
                f"The code was stopped at its time limit of {seconds:g} seconds. "
                "Look for a loop that never ends, or raise the step's time limit."
            )
        if _limit(cause, MemoryError) or crashed:
            return (
                f"The code was stopped at its memory limit of {self.memory_bytes // limits.MB} MB "
                f"({PRINTED_BYTES // limits.MB} MB for what it prints). Look for something that grows without end."
            )
        frames = error.traceback() if isinstance(error, MontyRuntimeError | MontySyntaxError) else []
        own = [frame.line for frame in frames if frame.filename == frames[0].filename]
        lines = source.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        place = f" on line {own[-1]} ({shorten(lines[own[-1] - 1])})" if own and 0 < own[-1] <= len(lines) else ""
        cure = ""
        if isinstance(cause, ImportError):
            cure = " Only part of Python's standard library is here, such as json, re, math and datetime."
        elif isinstance(cause, PermissionError):
            cure = " Code cannot reach files or the network. Use an HTTP request step to fetch something."
        return f"The code failed{place}: {shorten(str(error), 500).rstrip('.')}.{cure}"


def _limit(cause: BaseException, kind: type[Exception]) -> bool:
    return isinstance(cause, kind) and "limit" in str(cause)


def _value(text: str | None, printed: str) -> Any:
    if printed and text in (None, "null"):
        return printed.removesuffix("\n")
    if text is None:
        raise StepError(snippets.NO_RESULT, final=True)
    if len(text) > limits.OUTPUT_BYTES:
        raise StepError(f"The code's result is over the limit of {limits.OUTPUT_BYTES // limits.MB} MB.", final=True)
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise StepError("The code's result is nested too deeply or holds too long a number.", final=True) from None
