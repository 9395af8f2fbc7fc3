"""The choice among a step's items and rounds."""

from collections.abc import Callable

import streamlit as st

from flowloom.debugging.stored import OpenRun
from flowloom.ui.mirror import mirror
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
    st.selectbox(
        "Item or round",
        labels,
        list(labels).index(entry.key),
        format_func=labels.__getitem__,
        label_visibility="collapsed",
        **mirror(f"lap:{where}:{opened.run.id}:{entry.step}", entry.key, pick),
    )
