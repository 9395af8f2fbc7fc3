"""Which run the Runs view has open."""

import streamlit as st

from flowloom.ui.navigation import view_key
from storage.runs import StoredRun


def open_run_id(flow_id: str) -> str | None:
    run_id: str | None = st.session_state.get(f"open-run:{flow_id}")
    return run_id


def open_run(flow_id: str, run_id: str | None) -> None:
    """None goes back to the list."""
    st.session_state[f"open-run:{flow_id}"] = run_id


def is_open(run: StoredRun) -> bool:
    return st.session_state.get(view_key(run.flow)) == "Runs" and open_run_id(run.flow) == run.id
