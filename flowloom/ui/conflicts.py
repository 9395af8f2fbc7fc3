"""The choice between two tabs' edits to the same setting."""

import streamlit as st

from builder.diff import value_in_words
from flowloom.editing import Editor
from flowloom.ui import navigation
from flowloom.ui.session import studio
from flowloom.ui.texts import plain, show_text
from flowloom.versions import Versions


def show_conflict(editor: Editor) -> None:
    if not (conflict := editor.conflict):
        return
    versions = studio().part(Versions)
    kept = st.session_state.get("conflicts-kept", [])
    for each in editor.conflicts:
        if not any(each is earlier for earlier in kept):
            versions.set_aside(editor.flow.id, each)
    st.session_state["conflicts-kept"] = list(editor.conflicts)
    with st.container(key="conflict", border=True, gap="xsmall"):
        of_many = f" (1 of {len(editor.conflicts)})" if len(editor.conflicts) > 1 else ""
        st.markdown(f":orange[:material/merge:] **Which edit should stay?**{of_many}")
        st.markdown(plain(conflict.message))
        for title, value in (("Yours", conflict.mine), ("The other tab's", conflict.theirs)):
            with st.container(gap="xxsmall"):
                st.markdown(f":small[**{title}**]")
                words = value_in_words(value)
                show_text(words or "Nothing: deleted or left empty", "fl-side" if words else "fl-side fl-quiet")
        with st.container(horizontal=True, gap="xsmall"):
            mine = conflict.fits and st.button("Keep mine", type="primary", size="small")
            theirs = st.button("Keep theirs", size="small")
            both = st.button("Keep both", size="small", help="Your version becomes a flow of its own.")
        st.caption("Whichever you choose, the other stays in Versions.")
    if mine or theirs or both:
        copy = studio().flows.create({**conflict.document, "name": f"{editor.flow.name} (my edit)"}) if both else None
        versions.settle(editor, keep_mine=mine)
        if copy:
            navigation.open_flow(copy.id)
        st.rerun()
