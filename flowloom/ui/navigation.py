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


def view_key(flow_id: str) -> str:
    return f"view:{flow_id}"


def show_view(flow_id: str, view: str) -> NoReturn:
    """From a widget's callback: put "Canvas", "Runs" or another of the editor's views in front."""
    st.session_state[view_key(flow_id)] = view
    st.rerun()


def show_run(flow_id: str, run_id: str) -> NoReturn:
    """From a widget's callback: open a run in the Runs view."""
    st.session_state[f"open-run:{flow_id}"] = run_id
    show_view(flow_id, "Runs")
