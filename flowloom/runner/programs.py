"""Checks, pins and compiles flows, and keeps the latest ones ready."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from builder.checks import gather
from builder.engine.program import Program
from builder.problems import FlowProblems
from builder.tree import Document
from flowloom.flows import Flows
from nodes_library.tools.tool import Tool
from storage.runs import RunStore

_KEPT = 64


@dataclass(frozen=True)
class Prepared:
    flow: str
    snapshot: str
    program: Program
    revision: int
    tools: Mapping[str, Tool]
    included: dict[str, Document]


class Programs:
    def __init__(self, flows: Flows, store: RunStore) -> None:
        self.flows, self.store = flows, store
        self.pinned = lru_cache(_KEPT)(self._pinned)
        self._latest: dict[str, Prepared] = {}

    def _pinned(self, snapshot: str) -> Program:
        return Program(*self.store.snapshot(snapshot))

    def ready(self, flow_id: str) -> Prepared | None:
        """The saved flow as last prepared, if nothing that it depends on has changed since."""
        kept = self._latest.get(flow_id)
        if not kept or kept.revision != self.flows.store.revision(flow_id) or kept.tools is not self.flows.tools:
            return None
        return kept if all(self.flows.flow(name) == document for name, document in kept.included.items()) else None

    def pin(self, flow: str, document: Document | None = None) -> Prepared:
        """A saved or gallery flow, or else `document`, checked and stored as it is now. Raises `FlowProblems`."""
        revision, tools = 0, self.flows.tools
        if document is None:
            saved = self.flows.resolve(flow)
            flow, document, revision = saved.id, saved.document, saved.revision
        included, problems = gather(document, self.flows)
        if problems:
            raise FlowProblems(problems)
        snapshot = hashlib.sha256(json.dumps([document, included]).encode()).hexdigest()[:32]
        self.store.pin(snapshot, document, included)
        return Prepared(flow, snapshot, self.pinned(snapshot), revision, tools, included)

    def prepare(self, flow: str, document: Document | None = None) -> Prepared:
        """The same, and compiled."""
        prepared = self.pin(flow, document)
        self.compiled(prepared.snapshot)
        if prepared.revision:
            self._latest[prepared.flow] = prepared
            for stale in list(self._latest)[:-_KEPT]:
                self._latest.pop(stale, None)
        return prepared

    def forget(self) -> None:
        """Have each flow pinned again before its next use, after snapshots have been removed."""
        self._latest.clear()

    def compiled(self, snapshot: str) -> Program:
        program = self.pinned(snapshot)
        program.graph  # noqa: B018 - compiling here keeps it off the event loop
        return program
