"""The pages by name, so that one page can lead to another without importing it."""

from typing import NoReturn

import streamlit as st
from streamlit.navigation.page import StreamlitPage


def remember(pages: dict[str, StreamlitPage]) -> None:
    st.session_state["pages"] = pages


def page(name: str) -> StreamlitPage:
    found: StreamlitPage = st.session_state["pages"][name]
    return found


def open_flow(flow_id: str) -> NoReturn:
    st.switch_page(page("editor"), query_params={"flow": flow_id})
