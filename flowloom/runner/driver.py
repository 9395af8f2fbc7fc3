"""Carries this process's runs from their launch to their stored end, whatever happens on the way."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakValueDictionary

from builder.engine.program import Outcome
from builder.engine.step_run import reason
from flowloom.runner.live import Live, Superseded, as_row
from flowloom.runner.owners import INTERRUPTED, Owners
from nodes_library.journal import Entry
from storage.database import StorageError, outlasting
from storage.runs import NOBODY, RunStore

Ending = dict[str, Any]
"""The fields of the stored run that its end changes."""

STOPPED: Ending = {"status": "stopped"}
SHUT_DOWN: Ending = {"status": "failed", "error": INTERRUPTED, "owner": NOBODY}

_TEND_SECONDS = 0.5


@dataclass
class _Drive:
    live: Live
    retry_failed: bool
    task: "asyncio.Task[bool]" = field(init=False)
    cancellable: bool = False
    cut_short: Ending | None = None

    def cut(self, ending: Ending) -> None:
        if not self.cut_short:
            self.cut_short = ending
            if self.cancellable:
                self.task.cancel()


class Driver:
    def __init__(self, store: RunStore, owners: Owners, execute: Callable[[Live, bool], Awaitable[Outcome]]) -> None:
        self.store, self.owners, self._execute = store, owners, execute
        self._call = store.database.call
        self.live: dict[str, Live] = {}
        self._drives: dict[str, _Drive] = {}
        self._turns: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()
        self._unsaved: dict[str, Live] = {}
        self._tending: asyncio.Task[None] | None = None

    def launch(self, live: Live, *, retry_failed: bool) -> None:
        run_id = live.run.id
        if outdated := self._drives.get(run_id):
            outdated.cut(STOPPED)
        drive = self._drives[run_id] = _Drive(live, retry_failed)
        self.live[run_id] = live
        drive.task = asyncio.create_task(self._drive(drive))
        self._keep_tending()

    def _keep_tending(self) -> None:
        if not self._tending or self._tending.done():
            self._tending = asyncio.create_task(self._tend())

    async def rested(self, run_id: str) -> bool:
        """Wait for a live run. True if its `Live` then tells how it stands; otherwise the database does."""
        return await asyncio.shield(self._drives[run_id].task)

    async def cut(self, run_id: str, ending: Ending) -> None:
        """End a run's calls in flight, if it is going on here."""
        while drive := self._drives.get(run_id):
            drive.cut(ending)
            await asyncio.wait([drive.task])

    async def aclose(self) -> None:
        await asyncio.gather(*(self.cut(run_id, SHUT_DOWN) for run_id in self._drives))
        if self._tending:
            self._tending.cancel()
            await asyncio.wait([self._tending])
        with suppress(StorageError):
            await self.save_the_unsaved()

    async def _drive(self, drive: _Drive) -> bool:
        live, fate = drive.live, "answered"
        turn = self._turns.setdefault((live.run.flow, live.run.chat), asyncio.Lock())
        my_turn = False

        async def execute() -> Outcome:
            await live.mend()
            return await self._execute(live, drive.retry_failed)

        async def work() -> Ending:
            nonlocal my_turn
            my_turn = my_turn or await turn.acquire()
            began = time.monotonic()
            try:
                return vars(await outlasting(execute))
            finally:
                live.run = replace(live.run, seconds=live.run.seconds + time.monotonic() - began)

        try:
            while fate == "answered":
                ending = drive.cut_short or await self._guarded(drive, work())
                fate = await self._finish(live, ending)
                drive.retry_failed = False
        finally:
            if my_turn:
                turn.release()
            if self._drives.get(live.run.id) is drive:
                del self.live[live.run.id], self._drives[live.run.id]
            live.announce({"type": "end", "status": live.run.status})
        return fate == "kept" and live.run.status != "waiting"

    async def _guarded(self, drive: _Drive, work: Coroutine[Any, Any, Ending]) -> Ending:
        drive.cancellable = True
        try:
            return await work
        except asyncio.CancelledError:
            return drive.cut_short or SHUT_DOWN
        except Superseded:
            return STOPPED
        except StorageError as error:
            return _failure(error)
        except Exception as error:
            logging.getLogger(__name__).exception("Run %s hit an unexpected error", drive.live.run.id)
            return {"status": "failed", "error": reason(error)}
        finally:
            drive.cancellable = False

    async def _finish(self, live: Live, ending: Ending) -> str:
        run = replace(live.run, **ending)
        waiting = live.entries.items() if run.status == "waiting" else ()
        asked = {key for key, entry in waiting if entry.status == "waiting" and "question" in entry.detail}
        try:
            await live.flush()
            fate = await self._call(self.store.finish, run, [*map(as_row, live.unsaved.values())], asked)
            if fate == "answered":
                for row in await self._call(self.store.entries, run.id, "done"):
                    if (row["key"], row["part"]) in asked:
                        live.settle(Entry(**row))
            else:
                live.run = run if fate == "kept" else replace(live.run, **STOPPED)
        except StorageError as error:
            # A run may only come to wait together with a look at which of its questions are still open.
            self._save_later(live, ending if error.away and not asked else _failure(error))
            return "kept"
        return fate

    def fail_later(self, live: Live, error: StorageError) -> None:
        """The run counts as failed from now on, and is stored as that once the database takes writes again."""
        self._save_later(live, _failure(error))

    def _save_later(self, live: Live, ending: Ending) -> None:
        live.run = self.store.unsaved[live.run.id] = replace(live.run, **ending)
        self._unsaved[live.run.id] = live
        self._keep_tending()

    async def save_the_unsaved(self) -> None:
        for run_id, live in list(self._unsaved.items()):
            await self._call(self.store.finish, live.run, [*map(as_row, live.unsaved.values())])
            if self._unsaved.get(run_id) is live:
                del self._unsaved[run_id], self.store.unsaved[run_id]

    async def _tend(self) -> None:
        """While there are runs: store what the database refused, and end those that are no longer this process's."""
        while self._drives or self._unsaved:
            await asyncio.sleep(_TEND_SECONDS)
            drives = list(self._drives.values())
            with suppress(StorageError):
                await self._call(self.owners.presence.renew)
                await self.save_the_unsaved()
                for owner in {drive.live.run.owner for drive in drives}:
                    running = await self._call(self.store.running, owner)
                    for drive in drives:
                        run = drive.live.run
                        if run.owner == owner and running.get(run.id) != run.attempt:
                            drive.cut(STOPPED)


def _failure(error: StorageError) -> Ending:
    return {"status": "failed", "error": f"{error} The run keeps its finished steps, so it can be resumed."}
