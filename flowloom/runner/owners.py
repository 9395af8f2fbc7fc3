"""Tells a run that is going on in another process from one whose process has died."""

import secrets
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from storage.runs import RunStore

INTERRUPTED = "Flowloom was shut down while this was running. Resume the run to go on from its last finished step."


class Owners:
    """Each process holds a lock file, which the system lets go of however the process ends."""

    def __init__(self, folder: Path, store: RunStore) -> None:
        self.folder, self.store = folder, store
        self.me = secrets.token_hex(8)
        self._lock = FileLock(folder / self.me, thread_local=False)
        self._lock.acquire()
        self.release_orphans()

    def release_orphans(self) -> None:
        for owner in set(self.store.owners()) - {self.me}:
            with suppress(Timeout):
                with FileLock(self.folder / owner, blocking=False):
                    self.store.fail_runs_of(owner, INTERRUPTED)
                self._remove(owner)

    def close(self) -> None:
        self._lock.release()
        self._remove(self.me)

    def _remove(self, owner: str) -> None:
        with suppress(OSError):
            (self.folder / owner).unlink()
