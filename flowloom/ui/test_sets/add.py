"""The button under a chat answer that keeps its message as a test."""

import streamlit as st

from flowloom.test_sets.cases import Cases
from flowloom.ui.session import errors_as_toasts, studio, toast_later
from storage.runs import StoredRun


def add_to_tests_button(run: StoredRun) -> None:
    if run.options.get("files") or not run.message.strip():
        return
    if st.button("Add to tests", f"add-test:{run.id}", icon=":material/playlist_add:", type="tertiary", size="small"):
        with errors_as_toasts():
            if (cells := studio().part(Cases).add_run(run)) is None:
                toast_later("This message is in the tests already.")
            elif "branch" in cells:
                toast_later(f"Added to the tests, expecting '{cells['branch']}'. If that is wrong, change it in Tests.")
            else:
                toast_later("Added to the tests. Say what you expect of it in Tests.")
        st.rerun()
