"""The choice among a step's items and rounds."""

from collections.abc import Callable

import streamlit as st

from flowloom.debugging.stored import OpenRun
from nodes_library.journal import Entry


def lap_picker(opened: OpenRun, entry: Entry, where: str, pick: Callable[[str], None]) -> None:
    """`pick` gets the chosen journal key."""
    if "/" not in entry.key:
        return
    labels = {
        each.key: opened.trace.spot(each.key).laps_in_words().capitalize()
        + f" ({each.status})" * (each.status != "done")
        for each in opened.laps(entry.step)
    }
    key = f"lap:{where}:{opened.run.id}:{entry.step}"
    st.session_state[key] = entry.key
    st.selectbox(
        "Item or round",
        labels,
        format_func=labels.__getitem__,
        key=key,
        on_change=lambda: pick(st.session_state[key]),
        label_visibility="collapsed",
    )
