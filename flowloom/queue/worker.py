"""A worker: does the queue's runs, and takes over those of workers that have gone silent."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, cast

from procrastinate import App, JobContext, PsycopgConnector
from procrastinate.exceptions import ConnectorException
from procrastinate.job_context import AbortReason
from procrastinate.jobs import Status
from procrastinate.manager import JobManager
from psycopg import AsyncConnection
from psycopg_pool import AsyncConnectionPool

from builder.engine.program import Program
from builder.engine.step_run import reason
from flowloom.queue.jobs import NAME, RunJobs
from flowloom.queue.moves import Sender, Sending
from flowloom.runner.driver import STOPPED
from flowloom.studio import Studio
from nodes_library.journal import Entry
from storage.database import StorageError, outlasting
from storage.feed import FeedStore
from storage.postgres import connection_settings
from storage.runs import StoredRun

_log = logging.getLogger(__name__)

_POLL_SECONDS = 0.2
"""Nothing announces that a chat's next message has become free to run."""
_PAUSE_SECONDS = 2.0


async def _autocommit(connection: AsyncConnection) -> None:
    """With no transaction left open, a frozen worker holds no lock on the queue."""
    await connection.set_autocommit(True)


class _Jobs(JobManager):
    """Procrastinate's worker would work on without its heartbeats or its listener once either had failed."""

    async def update_heartbeat(self, worker_id: int) -> None:
        with suppress(ConnectorException):
            await super().update_heartbeat(worker_id)

    async def listen_for_jobs(self, **settings: Any) -> None:
        while True:
            with suppress(ConnectorException):
                await super().listen_for_jobs(**settings)
            await asyncio.sleep(_PAUSE_SECONDS)

    async def finish_job_by_id_async(self, job_id: int, status: Status, delete_job: bool) -> None:
        """A job that is gone was taken over. One that cannot be finished now is found as stalled later."""
        with suppress(ConnectorException):
            await super().finish_job_by_id_async(job_id, status, delete_job)


class Worker:
    def __init__(self, studio: Studio) -> None:
        self.studio, self.runs, self.store = studio, studio.runs, studio.runs.store
        self._call = studio.database.call
        self._feed = FeedStore(studio.database)
        self._sender = Sender(self._feed)
        self._silence = studio.config.worker_timeout
        settings = connection_settings(studio.database.engine)
        # The pool doubles its pause after each try. Starting afresh keeps a long outage from being twice as long.
        again: dict[str, Any] = {"reconnect_timeout": 5, "reconnect_failed": AsyncConnectionPool.check}
        connector = PsycopgConnector(kwargs=settings, configure=_autocommit, min_size=1, max_size=4, **again)
        self.app = App(connector=connector)
        self.app.job_manager = _Jobs(self.app.connector)
        self.app.task(name=NAME, queue=NAME, pass_context=True)(self._job)

    async def work(self, concurrency: int, grace: float, ready: Callable[[], None]) -> None:
        """Until it is cancelled. Runs then get `grace` seconds to end, and go back to the queue if they have not."""
        async with self.app.open_async():
            watching = asyncio.create_task(self._keep_watch())
            ready()
            try:
                while True:
                    with suppress(ConnectorException):
                        await self.app.run_worker_async(
                            queues=[NAME],
                            concurrency=concurrency,
                            delete_jobs="always",
                            install_signal_handlers=False,
                            fetch_job_polling_interval=_POLL_SECONDS,
                            shutdown_graceful_timeout=grace,
                            update_heartbeat_interval=self._silence / 8,
                            stalled_worker_timeout=self._silence,
                        )
                    if cast("asyncio.Task[None]", asyncio.current_task()).cancelling():
                        return
                    _log.warning("This worker lost its place in the queue, and joins it again.")
                    await asyncio.sleep(_PAUSE_SECONDS)
            finally:
                watching.cancel()
                await asyncio.wait([watching])

    async def _job(self, context: JobContext, run_id: str, attempt: int, retry_failed: bool) -> None:
        try:
            if loaded := await outlasting(partial(asyncio.to_thread, self._load, run_id, attempt)):
                run, program, entries = loaded
                self.runs.driver.launch(
                    Sending(run, program, self.store, entries, self._sender), retry_failed=retry_failed
                )
                await self.runs.driver.rested(run_id)
                await outlasting(self.runs.driver.save_the_unsaved)
        except StorageError as error:
            _log.warning("%s", error)
        except asyncio.CancelledError:
            leaving = context.abort_reason() == AbortReason.SHUTDOWN
            await self.runs.driver.cut(run_id, {"status": "running"} if leaving else STOPPED)
            if leaving:
                with suppress(StorageError):
                    await outlasting(partial(self._hand_back, run_id, attempt))
            raise

    async def _hand_back(self, run_id: str, attempt: int) -> None:
        """Before the old job ends, so that no later message of its chat can get ahead."""
        await self.runs.driver.save_the_unsaved()
        await self._call(self.runs.owners.take_over, run_id, attempt)

    def _load(self, run_id: str, attempt: int) -> tuple[StoredRun, Program, list[Entry]] | None:
        run = self.store.get(run_id)
        if not run or (run.status, run.attempt) != ("running", attempt):
            return None
        self.studio.toolbox.reload()
        try:
            program = self.studio.programs.compiled(run.snapshot)
        except StorageError:
            raise
        except Exception as error:
            cure = "Check that every worker has the same release and plugins as the server."
            self.store.finish(
                replace(run, status="failed", error=f"A worker cannot run this flow. {cure} {reason(error)}")
            )
            return None
        return run, program, self.studio.history.entries(run_id)

    async def _keep_watch(self) -> None:
        while True:
            await asyncio.sleep(self._silence / 8)
            with suppress(StorageError, ConnectorException):
                await self._rescue()
                await self._call(self._feed.clear_old)

    async def _rescue(self) -> None:
        """A lost run gets a new job. Were its old one retried, a worker that woke up would end that for both."""
        jobs = self.app.job_manager
        for job in await jobs.get_stalled_jobs(queue=NAME, seconds_since_heartbeat=self._silence):
            await self._take_over(cast(str, job.task_kwargs["run_id"]), cast(int, job.task_kwargs["attempt"]))
            await jobs.finish_job(job, Status.ABORTED, delete_job=True)
        for run_id, attempt in await self._call(cast(RunJobs, self.store.jobs).missing):
            await self._take_over(run_id, attempt)

    async def _take_over(self, run_id: str, attempt: int) -> None:
        if await self._call(self.runs.owners.take_over, run_id, attempt):
            _log.warning("Run %s lost its worker, and goes on from its last finished step.", run_id)
