"""Holds links to their limits.

Before a visitor's run starts or goes on, the most model calls that it may make are set aside in the database. When it
comes to rest, what it did not use is given back. So runs side by side cannot overspend, and a crash forgets nothing.
"""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress

from flowloom.sharing.links import Link
from flowloom.studio import USER_ERRORS, Studio
from nodes_library.errors import FlowloomError
from storage.links import MINUTE, LinkStore

_LONGEST_QUEUE_SECONDS = 30


class LimitReached(FlowloomError):
    def __init__(self, message: str, retry_after: int) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Allowance:
    def __init__(self, studio: Studio) -> None:
        self.studio = studio
        self.store = LinkStore(studio.database)
        self._call = studio.database.call
        self._queues: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._unsettled: defaultdict[str, set[asyncio.Task[None]]] = defaultdict(set)

    async def spend(
        self, link: Link, go: Callable[[int], Awaitable[str]], *, needed: int | None = None, used: int = 0
    ) -> str:
        """Count a message, and call `go` with the model calls that it may make. `go` returns its run's id.

        For a run that goes on, `used` is what it has made so far and `needed` what its cap still allows.
        """
        number = await self._call(self.store.count_message, link.id, link.rules.messages_per_minute)
        if number is None:
            raise LimitReached("This link is getting too many messages. Try again in a minute.", MINUTE)
        async with self._queues[link.id]:
            allowed = await self._reserve(link, number, needed)
            try:
                run_id = await go(allowed)
            except FlowloomError:
                await self._call(self.store.settle, link.id, number, 0)
                raise
            task = asyncio.create_task(self._settle(link, number, run_id, used))
            self._unsettled[link.id].add(task)
            task.add_done_callback(self._unsettled[link.id].discard)
        return run_id

    async def _reserve(self, link: Link, number: int, needed: int | None) -> int:
        most = link.rules.model_calls_per_message if needed is None else needed
        while True:
            # While other runs hold calls that they may give back, wait for a full share. After that, take what is left.
            holding = set(self._unsettled[link.id])
            least = most if holding or needed is not None else 1
            allowed = await self._call(self.store.reserve, link.id, number, least, most, link.rules.model_calls_per_day)
            if allowed is not None:
                return allowed
            if not holding:
                raise LimitReached("This link has reached its limit for today. Try again later.", 3600)
            settled, _ = await asyncio.wait(holding, timeout=_LONGEST_QUEUE_SECONDS, return_when="FIRST_COMPLETED")
            if not settled:
                raise LimitReached("This link is busy. Try again in a minute.", MINUTE)

    async def _settle(self, link: Link, number: int, run_id: str, used: int) -> None:
        with suppress(*USER_ERRORS):
            result = await self.studio.runs.wait(run_id)
            await self._call(self.store.settle, link.id, number, max(0, result.usage.model_calls - used))

    async def aclose(self) -> None:
        tasks = [task for unsettled in self._unsettled.values() for task in unsettled]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
