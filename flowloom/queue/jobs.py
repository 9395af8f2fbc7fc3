"""The queue's jobs. Each attempt of a run is one job, and a chat's jobs share a lock, which keeps them in order."""

import hashlib
import json

from procrastinate import SyncPsycopgConnector
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Job
from procrastinate.manager import JobManager
from procrastinate.schema import SchemaManager
from sqlalchemy import Connection, text

from storage import feed
from storage.database import Database
from storage.runs import QUEUE, StoredRun

NAME = "flowloom"
"""Of the queue, and of its one task."""

_WITHOUT_JOB = text("""
SELECT id, attempt FROM runs WHERE status = 'running' AND owner = :queue
AND NOT EXISTS (SELECT 1 FROM procrastinate_jobs job WHERE job.id = runs.job AND job.status IN ('todo', 'doing'))
ORDER BY started""")


class RunJobs:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._manager = JobManager(SyncPsycopgConnector())
        with database.transaction(exclusive=True) as connection:
            for table, schema in (("procrastinate_jobs", SchemaManager.get_schema()), ("feed", feed.SCHEMA)):
                if not connection.scalar(text("SELECT to_regclass(:table)"), {"table": table}):
                    connection.exec_driver_sql(schema, execution_options={"no_parameters": True})

    def add(self, connection: Connection, run: StoredRun, *, retry_failed: bool, first: bool) -> int:
        """`first` puts it ahead of its chat's later messages."""
        job = Job(
            queue=NAME,
            task_name=NAME,
            priority=int(first),
            lock=hashlib.sha256(json.dumps([run.flow, run.chat]).encode()).hexdigest(),
            queueing_lock=None,
            task_kwargs={"run_id": run.id, "attempt": run.attempt, "retry_failed": retry_failed},
        )
        try:
            number = self._manager.defer_job(job, connection.connection.driver_connection).id
        except ConnectorException as error:
            raise self.database.explain(error.__cause__) from None
        assert number
        return number

    def abort(self, connection: Connection, job: int) -> None:
        try:
            self._manager.cancel_job_by_id(job, True, True, connection.connection.driver_connection)
        except ConnectorException as error:
            raise self.database.explain(error.__cause__) from None

    def missing(self) -> list[tuple[str, int]]:
        """The runs and attempts whose job has ended without them."""
        with self.database.transaction() as connection:
            return [(run, attempt) for run, attempt in connection.execute(_WITHOUT_JOB, {"queue": QUEUE})]
