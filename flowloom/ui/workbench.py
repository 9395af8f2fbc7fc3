"""The part of the editor page that holds the canvas, and that alone reruns after most gestures."""

import time
from typing import Any

import streamlit as st

from flowloom.canvas.component import edit_flow, take_gestures
from flowloom.editing import Editor
from flowloom.ui.form.bindings import flush

_HEAD_START_SECONDS = 0.08


@st.fragment(key="canvas")
def workbench(editor: Editor, events_url: str | None) -> None:
    """`events_url` is the event stream of the run to show on the canvas."""
    if take_gestures(editor):
        st.rerun()  # A newer event displaced the callback, so nothing else on the page knows of these yet.
    edit_flow(editor, events_url, lambda: _on_gestures(editor))
    if st.session_state.pop("canvas-edited", False):
        # Sent at once, the side panel would be drawn in the same frame, and a drop would take twice as long to show.
        time.sleep(_HEAD_START_SECONDS)


def _on_gestures(editor: Editor) -> None:
    typed = flush()
    page, side, revision = _page_shows(editor), _side_shows(editor), editor.flow.revision
    take_gestures(editor)
    st.session_state["canvas-edited"] = editor.flow.revision != revision
    if typed or _page_shows(editor) != page:
        st.rerun()
    if _side_shows(editor) != side:
        st.rerun(["canvas", "side"])


def _page_shows(editor: Editor) -> Any:
    return {name: value for name, value in editor.document.items() if name != "steps"}


def _side_shows(editor: Editor) -> Any:
    # Any edit can change the selected step's problems and the names that it may read, or whether the flow can run.
    return editor.selection, editor.flow.revision, len(editor.conflicts)
