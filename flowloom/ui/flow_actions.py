"""Buttons for a saved flow that several pages offer."""

import re
from typing import Any

import streamlit as st

from builder.flow_file import write_yaml
from flowloom.ui.session import studio


def file_name(flow_name: str, ending: str) -> str:
    stem = re.sub(r'[\x00-\x1f<>:"/\\|?*]+', " ", flow_name).strip(" .")[:80]
    return f"{stem or 'flow'}.{ending}"


def download_button(flow_id: str, name: str, **look: Any) -> None:
    """The file is written when the button is pressed, so it has the latest edit."""
    st.download_button(
        "Download",
        lambda: write_yaml(studio().flows.get(flow_id).document),
        file_name(name, "yaml"),
        "application/yaml",
        key=f"download:{flow_id}",
        icon=":material/download:",
        on_click="ignore",
        **look,
    )


def download_buttons(flow_id: str, name: str) -> None:
    """The downloads in the editor's menu."""
    download_button(flow_id, name, width="stretch")
