"""The Share button, and the dialog that it opens."""

from urllib.parse import urlsplit

import streamlit as st

from flowloom.editing import Editor
from flowloom.sharing.links import Links
from flowloom.ui.session import errors_shown, studio
from flowloom.ui.share.approvals import approvals_section
from flowloom.ui.share.links import links_section
from flowloom.ui.share.programs import keys_section, new_key_name, programs_section

_LOOK_SECONDS = 5
_OPEN = "share-open"
_SECTION = "share-section"
_WAITING = "Waiting for you"


def share_button(editor: Editor) -> None:
    """While the flow has links, the button keeps count of the approvals that visitors wait for."""
    is_open = st.session_state.get(_OPEN) == editor.flow.id
    watching = studio().part(Links).of(editor.flow.id) and not is_open
    with st.container(width="content"):
        st.fragment(_button, run_every=_LOOK_SECONDS if watching else None)(editor.flow.id)
    if is_open:
        _dialog(editor)


@errors_shown()
def _button(flow_id: str) -> None:
    waiting = len(studio().part(Links).approvals(flow_id))
    label = f"Share :orange-badge[{waiting} waiting]" if waiting else "Share"
    if st.button(label, "share", icon=":material/share:", size="small"):
        st.session_state[_OPEN], st.session_state[_SECTION] = flow_id, _WAITING if waiting else "Link"
        st.rerun()


def _close() -> None:
    st.session_state.pop(new_key_name(st.session_state.pop(_OPEN, "")), None)


@st.dialog("Share", width="medium", on_dismiss=_close)
def _dialog(editor: Editor) -> None:
    page = urlsplit(st.context.url or "")
    address = f"{page.scheme}://{page.netloc}"
    sections = {
        "Link": lambda: links_section(editor, address),
        "API": lambda: programs_section(editor, address),
        "Keys": lambda: keys_section(editor),
        _WAITING: lambda: approvals_section(editor),
    }
    chosen = st.segmented_control("Section", list(sections), required=True, key=_SECTION, label_visibility="collapsed")
    with st.container(key="share-body", gap="small"), errors_shown():
        sections[chosen or "Link"]()
