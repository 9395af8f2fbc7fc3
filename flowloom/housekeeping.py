"""The removal of old runs, and the chores that a server does by itself."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from flowloom.documents import Files
from nodes_library.errors import FlowloomError
from storage import retention
from storage.database import StorageError

if TYPE_CHECKING:
    from flowloom.studio import Studio

_RECOVER_SECONDS = 2.0
_PRUNE_SECONDS = 3600.0
_DAY = 86_400


class Housekeeping:
    def __init__(self, studio: "Studio") -> None:
        self.studio = studio
        self._chores: list[asyncio.Task[None]] = []

    async def prune(self, days: float) -> int:
        """Remove the runs that have been over for this long, and return how many."""
        batches, removed = retention.remove_before(self.studio.database, time.time() - days * _DAY), 0
        while (count := await asyncio.to_thread(next, batches, None)) is not None:
            removed += count
            await asyncio.sleep(0.01)  # SQLite's lock is not fair, so other writers need a gap.
        self.studio.programs.forget()
        await self._remove_files()
        return removed

    async def start(self) -> None:
        await asyncio.to_thread(self.studio.runs.owners.presence.tidy)
        await _attempt(self.studio.runs.recover)
        self._chores.append(asyncio.create_task(_repeat(self._catch_up, _RECOVER_SECONDS, _RECOVER_SECONDS)))
        self._chores.append(asyncio.create_task(_repeat(self._remove_files, _PRUNE_SECONDS / 6, _DAY)))
        if days := self.studio.config.keep_days:
            self._chores.append(
                asyncio.create_task(_repeat(lambda: self.prune(days), _RECOVER_SECONDS, _PRUNE_SECONDS))
            )

    async def _remove_files(self) -> None:
        await asyncio.to_thread(self.studio.part(Files).remove_unused)

    async def _catch_up(self) -> None:
        """With what other processes have done: a command, a restore or another server may have changed the tools."""
        await asyncio.to_thread(self.studio.toolbox.reload)
        await self.studio.runs.recover()

    async def aclose(self) -> None:
        for chore in self._chores:
            chore.cancel()
        await asyncio.gather(*self._chores, return_exceptions=True)


async def _repeat(chore: Callable[[], Awaitable[object]], first: float, every: float) -> None:
    await asyncio.sleep(first)
    while True:
        await _attempt(chore)
        await asyncio.sleep(every)


async def _attempt(chore: Callable[[], Awaitable[object]]) -> None:
    try:
        await chore()
    except (StorageError, FlowloomError) as error:
        logging.getLogger(__name__).warning("%s", error)
    except Exception:
        logging.getLogger(__name__).exception("A chore hit an unexpected error")
