"""Tells a run that is going on in another process from one whose process has died."""

from pathlib import Path

from storage.presence import FilePresence, PostgresPresence, Presence
from storage.runs import QUEUE, RunStore, StoredRun

INTERRUPTED = "Flowloom was shut down while this was running. Resume the run to go on from its last finished step."

_MOST_IN_VAIN = 5
_GIVEN_UP = (
    f"Flowloom went down {_MOST_IN_VAIN + 1} times at the same point of this run, so it no longer goes on by itself. "
    "Check whether that step needs too much memory, then resume the run."
)


class Owners:
    def __init__(self, folder: Path, store: RunStore) -> None:
        self.store = store
        self.presence: Presence = (
            PostgresPresence(store.database) if store.database.is_postgres else FilePresence(folder)
        )
        self.me = QUEUE if store.jobs else self.presence.me
        """Whose the runs are that this process sets going."""
        self.release_orphans()

    def release_orphans(self) -> None:
        for owner in set(self.store.owners()) - {self.presence.me, QUEUE}:
            if not self.presence.alive(owner):
                self.store.release(owner, INTERRUPTED)

    def take_over(self, run_id: str, attempt: int) -> StoredRun | None:
        return self.store.recover(run_id, attempt, self.me, _MOST_IN_VAIN, _GIVEN_UP)

    def close(self) -> None:
        self.presence.close()
