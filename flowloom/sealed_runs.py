"""Stores runs with the keys that were typed into their flows masked or encrypted.

A run needs those keys, and its steps' exact outputs, to go on after a wait. So there they cannot just be left out.
"""

import re
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache, partial
from typing import Literal

from sqlalchemy import select

from builder.engine.masking import Masking
from flowloom.key_safe import SEALED, KeySafe
from flowloom.vault import Vault
from nodes_library.spellings import MASK
from nodes_library.templates import map_texts
from storage.database import Database
from storage.runs import Jobs, Row, RunStore, StoredRun
from storage.tables import journal, runs, snapshots
from storage.versions import VersionStore

_SEALED = "sealed"
"""In an entry's detail, that its output has encrypted parts."""
_ONLY_SHOWN = ("request", "arguments", "error", "printed", "first_model_failed", "why")
"""The details of an entry that no later step reads, so that masking them changes no result."""
_PART = re.compile(r"<sealed ([\w=-]+)>", re.ASCII)
_KEPT = 256


def _each_flow(change: Callable[[Row], Row], document: Row, included: Row) -> tuple[Row, Row]:
    return change(document), {name: change(each) for name, each in included.items()}


def _has_keys(document: Row, included: Row) -> bool:
    return any(SEALED in each for each in (document, *included.values()))


class SealedRuns(RunStore):
    def __init__(self, database: Database, vault: Vault, jobs: Jobs | None = None) -> None:
        super().__init__(database, jobs)
        self._vault, self._safe = vault, KeySafe(vault)
        self._masking = lru_cache(_KEPT)(self._read_masking)

    def pin(self, digest: str, document: Row, included: Row) -> None:
        super().pin(digest, *_each_flow(self._safe.sealed, document, included))

    def snapshot(self, digest: str) -> tuple[Row, Row]:
        return _each_flow(self._safe.opened, *super().snapshot(digest))

    def add(self, run: StoredRun, chat_title: str | None, entries: Sequence[Row] = ()) -> None:
        super().add(run, chat_title, [self._sealed(run, entry) for entry in entries])

    def save_entry(self, run: StoredRun, entry: Row) -> bool:
        return super().save_entry(run, self._sealed(run, entry))

    def mark_entry(self, run: StoredRun, entry: Row) -> bool:
        return super().mark_entry(run, self._sealed(run, entry))

    def finish(
        self, run: StoredRun, entries: Sequence[Row] = (), asked: Collection[tuple[str, str]] = ()
    ) -> Literal["kept", "answered", "stopped", "lost"]:
        return super().finish(run, [self._sealed(run, entry) for entry in entries], asked)

    def entries(self, run_id: str, status: str | None = None) -> list[Row]:
        def opened(text: str) -> str:
            return _PART.sub(lambda found: self._vault.open(found[1], run_id) or MASK, text)

        rows = super().entries(run_id, status)
        for row in rows:
            if row["detail"].pop(_SEALED, False):
                row["output"] = map_texts(row["output"], opened)
        return rows

    def _read_masking(self, digest: str) -> Masking:
        if not _has_keys(*super().snapshot(digest)):
            return Masking()
        document, included = self.snapshot(digest)
        return Masking(document, *included.values())

    def _sealed(self, run: StoredRun, entry: Row) -> Row:
        if not (masking := self._masking(run.snapshot)):
            return entry
        detail = {name: masking.hide(each) if name in _ONLY_SHOWN else each for name, each in entry["detail"].items()}
        output = masking.hide(entry["output"], lambda key: f"<sealed {self._vault.seal(key, run.id)}>")
        if output != entry["output"]:
            detail[_SEALED] = True
        return {**entry, "output": output, "detail": detail}


def reseal(database: Database, old: Vault, new: Vault) -> None:
    """Encrypt again with `new` whatever `old` can open, as when a backup comes from another place."""

    flow_again = partial(KeySafe(old).sealed_again, by=KeySafe(new))

    def parts_again(run_id: str, text: str) -> str:
        def again(found: re.Match[str]) -> str:
            return f"<sealed {new.seal(opened, run_id)}>" if (opened := old.open(found[1], run_id)) else found[0]

        return _PART.sub(again, text)

    versions = VersionStore(database)
    for flow_id in versions.flows():
        versions.rewrite(flow_id, lambda stored: flow_again(stored) if SEALED in stored else stored)
    with database.transaction() as connection:
        pinned = connection.execute(select(snapshots.c.digest, snapshots.c.document, snapshots.c.included))
        for digest, *flows in [row for row in pinned if _has_keys(row.document, row.included)]:
            document, included = _each_flow(flow_again, *flows)
            connection.execute(snapshots.update().filter_by(digest=digest).values(document=document, included=included))
            entries = connection.execute(select(journal).join(runs).where(runs.c.snapshot == digest))
            for entry in [row for row in entries if _SEALED in row.detail]:
                change = journal.update().filter_by(run=entry.run, key=entry.key, part=entry.part)
                connection.execute(change.values(output=map_texts(entry.output, partial(parts_again, entry.run))))
