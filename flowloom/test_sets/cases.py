"""What people do with a flow's saved table of tests."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from builder.plan import Plan
from flowloom.flows import NotFound
from flowloom.test_sets.routers import Routers
from flowloom.test_sets.table import CHECKS, INPUTS, MOST_ROWS
from nodes_library.errors import FlowloomError
from nodes_library.values import as_text
from storage.runs import StoredRun
from storage.test_sets import CaseStore, Cells, TooMany

if TYPE_CHECKING:
    from flowloom.studio import Studio


class Cases:
    """Every method blocks. A row is saved even if it does not fit the flow; running the tests is what refuses it."""

    def __init__(self, studio: "Studio") -> None:
        self.store, self._history = CaseStore(studio.database), studio.history

    def all(self, flow_id: str) -> dict[int, Cells]:
        return self.store.all(flow_id)

    def change(
        self,
        flow_id: str,
        *,
        added: Sequence[Cells] = (),
        changed: Mapping[int, Cells] | None = None,
        removed: Iterable[int] = (),
    ) -> list[int]:
        """Returns the ids of the added rows."""
        try:
            ids = self.store.change(flow_id, added, changed or {}, removed, MOST_ROWS)
        except TooMany:
            raise FlowloomError(f"A flow can have at most {MOST_ROWS:,} tests. Remove some first.") from None
        if ids is None:
            raise NotFound(f"There is no saved flow '{flow_id}'.")
        return ids

    def take(self, flow_id: str, rows: Iterable[Cells], *, replace: bool = False) -> int:
        """Add the rows that the table does not have yet, or put them all in its place. Returns how many were added."""
        old = self.all(flow_id)
        known = set() if replace else {frozenset(cells.items()) for cells in old.values()}
        new = [cells for cells in rows if frozenset(cells.items()) not in known]
        return len(self.change(flow_id, added=new, removed=old if replace else ()))

    def add_run(self, run: StoredRun) -> Cells | None:
        """Add a run's message, expecting the branches that it took. None if the table has that message already."""
        plan = self._history.programs.pinned(run.snapshot).plan
        sent = {"input": run.message.strip(), **_own_inputs(plan, run)}
        sent = {column: text for column, text in sent.items() if text}
        if any(sent == {c: t for c, t in cells.items() if c not in CHECKS} for cells in self.all(run.flow).values()):
            return None
        routers = Routers(plan)
        branch = routers.write(routers.taken(self._history.entries(run.id)))
        cells = sent | ({"branch": branch} if branch else {})
        self.change(run.flow, added=[cells])
        return cells

    def replace_branch(self, flow_id: str, old: str, new: str) -> None:
        """In every row whose `branch` cell is `old`, as after a branch was renamed."""
        rows = self.all(flow_id).items()
        self.change(flow_id, changed={n: cells | {"branch": new} for n, cells in rows if cells.get("branch") == old})


def _own_inputs(plan: Plan, run: StoredRun) -> Cells:
    defaults = {field.name: field.default for field in plan.header.inputs}
    return {INPUTS + name: as_text(value) for name, value in run.inputs.items() if value != defaults.get(name)}
