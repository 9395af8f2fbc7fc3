"""The panel beside the canvas: the chat, or the settings of what is selected."""

import streamlit as st

from flowloom.editing import Editor
from flowloom.ui.chat.panel import chat_body, chat_box, chat_menu
from flowloom.ui.conflicts import show_conflict
from flowloom.ui.form.bindings import flush
from flowloom.ui.form.panels import settings_panel
from flowloom.ui.runs.last_run import last_run_panel
from flowloom.ui.runs.pins import pins_notice
from flowloom.ui.session import errors_shown

_TAB = "side-tab"
_TABS = ("Chat", "Settings", "Last run")


def show_chat() -> None:
    st.session_state[_TAB] = "Chat"


@st.fragment(key="side")
def side_panel(editor: Editor) -> None:
    if flush():
        st.rerun()
    _follow_selection(editor)
    with st.container(key="side", gap=None):
        with st.container(key="side-tabs", horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall"):
            tab = st.segmented_control(
                "Panel",
                _TABS,
                default=st.session_state[_TAB],
                required=True,
                key=_TAB,
                label_visibility="collapsed",
                size="small",
            )
            st.space("stretch")
            if tab == "Chat":
                chat_menu(editor)
        chatting = tab == "Chat"
        with st.container(key="side-body", height=600, border=False, gap="xsmall", autoscroll=chatting), errors_shown():
            show_conflict(editor)
            if chatting:
                chat_body(editor)
            elif tab == "Settings":
                settings_panel(editor)
            else:
                last_run_panel(editor)
        with st.container(key="side-foot", gap="xsmall"):
            with st.container():
                pins_notice(editor)
            chat_box(editor, show_chat)


def _follow_selection(editor: Editor) -> None:
    """Selecting a step opens its settings, and letting go of it brings the chat back."""
    now = (editor.flow.id, editor.selection)
    if st.session_state.get("side-selection") != now or _TAB not in st.session_state:
        st.session_state["side-selection"] = now
        inspecting = st.session_state.get(_TAB) == "Last run"
        st.session_state[_TAB] = "Chat" if not editor.selected else "Last run" if inspecting else "Settings"
