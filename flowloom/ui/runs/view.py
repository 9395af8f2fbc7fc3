"""The editor's Runs view: the flow's runs a page at a time, or the one that is open."""

from functools import partial
from html import escape
from typing import Any

import streamlit as st

from flowloom.debugging.stored import StoredRuns
from flowloom.editing import Editor
from flowloom.ui.runs.one_run import one_run
from flowloom.ui.runs.place import open_run, open_run_id
from flowloom.ui.runs.words import badge, kind_of, money
from flowloom.ui.session import errors_shown, studio
from flowloom.ui.texts import ago, duration, plain, show_text
from nodes_library.values import shorten
from storage.run_lists import Cursor, RunLine

PAGE = 13
_FILTERS = {"All": None, "Failed": "failed", "Waiting": "waiting"}


def runs_view(editor: Editor) -> None:
    run_id = open_run_id(editor.flow.id)
    with errors_shown():
        if run_id and studio().history.runs.get(run_id):
            one_run(editor, studio().part(StoredRuns).open(run_id))
        else:
            _listing(editor.flow.id)


def _listing(flow_id: str) -> None:
    bar = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    shown = bar.segmented_control(
        "Show",
        list(_FILTERS),
        default="All",
        required=True,
        key="runs-filter",
        label_visibility="collapsed",
        size="small",
    )
    key = f"run-pages:{flow_id}:{shown}"
    pages: list[Cursor] = st.session_state.get(key, [])
    turn = partial(st.session_state.__setitem__, key)
    lines = studio().part(StoredRuns).lists.page(flow_id, PAGE + 1, pages[-1] if pages else None, _FILTERS[shown])
    with bar:
        st.space("stretch")
        st.button("Refresh", icon=":material/refresh:", type="tertiary", size="small")
        if pages or len(lines) > PAGE:
            st.button(
                "Newer",
                icon=":material/chevron_left:",
                size="small",
                disabled=not pages,
                on_click=turn,
                args=[pages[:-1]],
            )
            onward = [*pages, *(line.cursor for line in lines[PAGE - 1 : PAGE])]
            older: dict[str, Any] = {"disabled": len(lines) <= PAGE, "on_click": turn, "args": [onward]}
            st.button("Older", icon=":material/chevron_right:", icon_position="right", size="small", **older)
    if not lines:
        empty = "No runs yet. Send a message in the chat, and it will be listed here with all that each step did."
        show_text(empty if shown == "All" else f"No run is listed as {shown.lower()}.", "fl-quiet fl-nothing")
        return
    with st.container(gap=None):
        with st.container(key="runs-head", horizontal=True, wrap=False, gap=None):
            st.html('<div class="fl-quiet fl-run-head"><span>Status</span><span>Message</span></div>')
            _cells(["From", "Started", "Time", "Tokens", "Cost"])
        for line in lines[:PAGE]:
            _line(flow_id, line)


def _line(flow_id: str, line: RunLine) -> None:
    with st.container(key=f"pick-run-{line.id}", horizontal=True, wrap=False, vertical_alignment="center", gap=None):
        st.markdown(badge(line.status), width=104)
        label = plain(shorten(line.message, 120)) or "Empty message"
        st.button(label, f"run:{line.id}", type="tertiary", width="stretch", on_click=open_run, args=[flow_id, line.id])
        took = duration(line.seconds) if line.seconds else ""
        cost = "" if line.cost is None else money(line.cost)
        _cells([kind_of(line), ago(line.started), took, f"{line.tokens:,}" if line.tokens else "", cost])


def _cells(texts: list[str]) -> None:
    cells = "".join(f"<span>{escape(text)}</span>" for text in texts)
    st.html(f'<div class="fl-quiet fl-run-cells">{cells}</div>', width=430)
