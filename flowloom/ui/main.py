"""The page's entry point: the bar on top, and the pages that it leads to."""

from base64 import b64encode
from functools import cache

import streamlit as st

from flowloom.server.login import LOGOUT_PATH
from flowloom.ui import navigation
from flowloom.ui.connections_page import connections_page
from flowloom.ui.documents_page import documents_page
from flowloom.ui.editor_page import editor_page
from flowloom.ui.flows_page import flows_page
from flowloom.ui.gallery_page import gallery_page
from flowloom.ui.session import errors_shown, show_toasts, studio
from flowloom.ui.theme import STATIC, page_script, style_sheet
from flowloom.ui.tools_page import tools_page
from flowloom.ui.unsaved import unsaved_notice

_ABOUT = "Flowloom: a drag-and-drop builder for LangGraph agent flows."


@cache
def _logo() -> str:
    return "data:image/svg+xml;base64," + b64encode((STATIC / "logo.svg").read_bytes()).decode()


def main() -> None:
    st.set_page_config("Flowloom", _logo(), layout="wide", menu_items={"About": _ABOUT})
    st.html(style_sheet())
    st.html(page_script(), unsafe_allow_javascript=True)
    pages = {
        "editor": st.Page(editor_page, title="Editor", icon=":material/account_tree:", default=True),
        "flows": st.Page(flows_page, title="My flows", icon=":material/folder_open:", url_path="flows"),
        "gallery": st.Page(gallery_page, title="Gallery", icon=":material/grid_view:", url_path="gallery"),
        "connections": st.Page(connections_page, title="Connections", icon=":material/key:", url_path="connections"),
        "documents": st.Page(documents_page, title="Documents", icon=":material/description:", url_path="documents"),
        "tools": st.Page(tools_page, title="Tools", icon=":material/build:", url_path="tools"),
    }
    navigation.remember(pages)
    current = st.navigation(list(pages.values()), position="hidden")
    with st.container(key="bar", horizontal=True, wrap=False, vertical_alignment="center", gap="xxsmall"):
        st.html(f'<div class="fl-brand"><img alt="" src="{_logo()}">Flowloom</div>', width="content")
        for page in pages.values():
            st.page_link(page)
        st.space("stretch")
        if studio().config.password:
            st.html(f'<a href="{LOGOUT_PATH}" target="_self">Log out</a>', width="content")
            st.space("xsmall")
        new = st.button("New flow", icon=":material/add:", type="primary", size="small")
    if new:
        navigation.open_flow(studio().flows.create().id)
    with st.container(key="work" if current.url_path == "" else "page"), errors_shown():
        current.run()
    unsaved_notice()
    show_toasts()
