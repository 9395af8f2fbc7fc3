"""The notice that something typed is not saved yet, because the database takes no writes."""

import streamlit as st

from flowloom.ui.form.bindings import flush, held_up
from flowloom.ui.texts import plain

_RETRY_SECONDS = 2


def unsaved_notice() -> None:
    with st.container(key="unsaved"):
        if held_up():
            _keep_trying()


@st.fragment(run_every=_RETRY_SECONDS)
def _keep_trying() -> None:
    if flush() or not held_up():
        st.rerun()
    title = "**What you typed is not saved yet.** Keep this tab open: it is saved as soon as that works again."
    st.error(f"{title}  \n{plain(held_up())}", icon=":material/cloud_off:")
