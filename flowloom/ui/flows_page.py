"""My flows: find, open, rename, duplicate, download, upload and delete."""

import streamlit as st

from flowloom.flows import FlowSummary
from flowloom.transfer import Upload, read_upload
from flowloom.ui import navigation
from flowloom.ui.flow_actions import download_button
from flowloom.ui.session import errors_shown, studio, toast_later
from flowloom.ui.texts import ago, counted, plain, show_text
from nodes_library import limits
from nodes_library.values import shorten

_PAGE = 12
_MOST_LINES = 7


def flows_page() -> None:
    flows = studio().flows
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("My flows", anchor=False)
        words = st.text_input(
            "Search", placeholder="Search", icon=":material/search:", label_visibility="collapsed", live=True, width=280
        )
        if st.button("Upload a flow", icon=":material/upload:"):
            _upload()
    most = st.session_state.setdefault("flows-shown", _PAGE)
    found = flows.search(words, most=most + 1)
    if not found and words:
        st.info(f'No flow has "{plain(words)}" in its name or description.', icon=":material/search_off:")
    elif not found:
        st.info("No flows yet. Press **New flow**, or start from an example.", icon=":material/info:")
        st.page_link(navigation.page("gallery"), label="See the gallery")
    with st.container(gap="xsmall"):
        for flow in found[:most]:
            _row(flow)
    if len(found) > most and st.button("Show more"):
        st.session_state["flows-shown"] += _PAGE
        st.rerun()
    if count := flows.store.count(in_bin=True):
        with st.expander(f"Bin ({count:,})", icon=":material/delete:", key="bin"):
            _bin(words)


def _bin(words: str) -> None:
    most = st.session_state.setdefault("binned-shown", _PAGE)
    found = studio().flows.search(words, most=most + 1, in_bin=True)
    st.caption("Flows stay here until you delete them for good." if found else "No flow in the bin has these words.")
    for flow in found[:most]:
        _binned(flow)
    if len(found) > most:
        st.button("Show more", "more-binned", on_click=st.session_state.update, args=[{"binned-shown": most + _PAGE}])


def _row(flow: FlowSummary) -> None:
    flows = studio().flows
    with st.container(border=True, horizontal=True, wrap=False, vertical_alignment="center", key=f"flow-{flow.id}"):
        with st.container(gap=None):
            st.page_link(navigation.page("editor"), label=f"**{plain(flow.name)}**", query_params={"flow": flow.id})
            show_text(_facts(flow), "fl-quiet fl-indent")
        if st.button("Rename", f"rename:{flow.id}", icon=":material/edit:", type="tertiary"):
            _rename(flow)
        if st.button("Duplicate", f"copy:{flow.id}", icon=":material/content_copy:", type="tertiary"):
            flows.duplicate(flow.id)
            st.rerun()
        download_button(flow.id, flow.name, type="tertiary")
        if st.button("Delete", f"delete:{flow.id}", icon=":material/delete:", type="tertiary"):
            flows.delete(flow.id)
            toast_later(f"'{flow.name}' is in the bin.")
            st.rerun()


def _facts(flow: FlowSummary) -> str:
    facts = [counted(flow.steps, "step"), f"changed {ago(flow.updated)}", shorten(flow.description, 70)]
    return " · ".join(filter(None, facts))


def _binned(flow: FlowSummary) -> None:
    flows = studio().flows
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        with st.container(gap=None):
            show_text(flow.name)
            show_text(_facts(flow), "fl-quiet")
        st.button("Restore", f"restore:{flow.id}", size="small", on_click=flows.restore, args=[flow.id])
        with st.popover("Delete for good", size="small", key=f"purge:{flow.id}"):
            st.caption("Its versions, tests, links, chats and runs go with it. This cannot be undone.")
            st.button("Yes, delete it", f"purge-now:{flow.id}", type="primary", on_click=flows.purge, args=[flow.id])


@st.dialog("Rename the flow")
def _rename(flow: FlowSummary) -> None:
    with st.form("rename", border=False), errors_shown():
        name = st.text_input("Name", flow.name)
        if st.form_submit_button("Save", type="primary"):
            studio().flows.rename(flow.id, name)
            st.rerun()


@st.dialog("Upload a flow", width="medium")
def _upload() -> None:
    about = "A flow file, in YAML or JSON. Opening it runs nothing."
    if file := st.file_uploader(about, max_upload_size=limits.FLOW_FILE_BYTES // limits.MB):
        with errors_shown():
            upload = read_upload(studio(), file.getvalue())
            _preview(upload)
            if st.button("Add to my flows", type="primary", width="stretch"):
                navigation.open_flow(upload.save().id)


def _preview(upload: Upload) -> None:
    show_text(shorten(upload.name, 80), "fl-upload-name")
    sections = {
        ":material/language: Web addresses that it calls": upload.hosts or ["None"],
        ":material/key: To set up before it can run": upload.missing,
        ":material/library_add: What it adds and uses": upload.changes,
        ":material/warning: To put right on the canvas": [str(problem) for problem in upload.problems],
    }
    long = sum(map(len, sections.values())) > _MOST_LINES
    with st.container(gap="xsmall", height=300 if long else "content", border=False):
        for title, lines in sections.items():
            if lines:
                st.markdown(f"**{title}**")
                show_text("\n".join(lines), "fl-upload-lines")
