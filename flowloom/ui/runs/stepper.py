"""Where in a run the Runs view stands, and the controls that move it."""

import streamlit as st

from builder.engine.spots import Spot
from flowloom.debugging.stored import OpenRun
from flowloom.ui.mirror import mirror
from nodes_library.journal import Entry


class Stepper:
    def __init__(self, opened: OpenRun) -> None:
        self.opened, self._key = opened, f"run-step:{opened.run.id}"

    @property
    def index(self) -> int:
        """At first: the step that did not finish, or else the last."""
        steps, chosen = self.opened.steps, self.opened.position.get(st.session_state.get(self._key, ""))
        if chosen is not None:
            return chosen
        return next(
            (index for index, entry in enumerate(steps) if entry.status == self.opened.run.status != "done"),
            len(steps) - 1,
        )

    @property
    def entry(self) -> Entry | None:
        return self.opened.steps[self.index] if self.opened.steps else None

    @property
    def idle(self) -> str | None:
        """The step that was clicked, if the run has nothing of it."""
        step_id = st.session_state.get(f"idle:{self._key}")
        return step_id if step_id and not self.opened.laps(step_id) else None

    def go_to(self, key: str) -> None:
        st.session_state.update({self._key: key, f"idle:{self._key}": None})

    def select(self, step_id: str | None) -> None:
        """Go to a step, in the same item and round if it has those."""
        if step_id not in self.opened.plan.by_id:
            return
        numbers = self.opened.trace.spot(self.entry.key).numbers if self.entry else {}
        near = self.opened.trace.journal.get(Spot(self.opened.plan.by_id[step_id], numbers).key)
        if entry := near or self.opened.telling(step_id):
            self.go_to(entry.key)
        else:
            st.session_state[f"idle:{self._key}"] = step_id

    def _move(self, by: int) -> None:
        self.go_to(self.opened.steps[max(0, min(self.index + by, len(self.opened.steps) - 1))].key)

    def controls(self) -> None:
        count, index = len(self.opened.steps), self.index
        if count < 2:
            return
        st.space("small")
        st.button(
            "Back", icon=":material/skip_previous:", size="small", disabled=not index, on_click=self._move, args=[-1]
        )
        st.button(
            "Next",
            icon=":material/skip_next:",
            size="small",
            disabled=index == count - 1,
            on_click=self._move,
            args=[1],
        )
        moved = mirror(f"slider:{self._key}", index + 1, lambda number: self.go_to(self.opened.steps[number - 1].key))
        st.slider("Step", 1, count, index + 1, label_visibility="collapsed", **moved)
        st.html(f'<div class="fl-quiet fl-count">Step {index + 1:,} of {count:,}</div>', width="content")
