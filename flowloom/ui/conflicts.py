"""The choice between two tabs' edits to the same setting."""

import streamlit as st

from flowloom.editing import Editor
from flowloom.ui import navigation
from flowloom.ui.session import studio
from flowloom.ui.texts import plain, show_text
from nodes_library.values import as_text


def show_conflict(editor: Editor) -> None:
    if not (conflict := editor.conflict):
        return
    with st.container(border=True, gap="xsmall"):
        st.warning(plain(conflict.message), icon=":material/merge:")
        for title, value in (("Yours", conflict.mine), ("The other tab's", conflict.theirs)):
            st.caption(title)
            show_text(as_text(value) or "(nothing)")
        with st.container(horizontal=True, gap="xsmall"):
            mine = conflict.fits and st.button("Keep mine", type="primary", size="small")
            theirs = st.button("Keep theirs", size="small")
            both = st.button("Keep both", size="small", help="Your version becomes a flow of its own.")
    if mine or theirs or both:
        copy = studio().flows.create({**conflict.document, "name": f"{editor.flow.name} (my edit)"}) if both else None
        editor.resolve(keep_mine=mine)
        if copy:
            navigation.open_flow(copy.id)
        st.rerun()
