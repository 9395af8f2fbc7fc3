"""Buttons for a saved flow that several pages offer."""

from typing import Any

import streamlit as st

from builder.problems import FlowProblems
from flowloom.exporting import file_stem, mermaid_text, python_files, python_notes
from flowloom.transfer import bundle_text
from flowloom.ui.session import errors_shown, studio
from flowloom.ui.texts import plain

_MOST_PROBLEMS = 5
_LONGEST_SHOWN = 30_000


def file_name(flow_name: str, ending: str) -> str:
    return f"{file_stem(flow_name)}.{ending}"


def download_button(flow_id: str, name: str, label: str = "Download", **look: Any) -> None:
    """The file is written when the button is pressed, so it has the latest edit."""
    st.download_button(
        label,
        lambda: bundle_text(studio(), studio().flows.get(flow_id).document),
        file_name(name, "yaml"),
        "application/yaml",
        key=f"download:{flow_id}",
        icon=":material/download:",
        on_click="ignore",
        **look,
    )


def download_buttons(flow_id: str, name: str) -> None:
    """The downloads in the editor's menu."""
    download_button(flow_id, name, "Download flow file", width="stretch")
    st.download_button(
        "Download Mermaid diagram",
        lambda: mermaid_text(studio(), studio().flows.get(flow_id).document),
        file_name(name, "mmd"),
        "text/vnd.mermaid",
        icon=":material/schema:",
        on_click="ignore",
        width="stretch",
    )
    if st.button("Export as Python", icon=":material/code:", width="stretch"):
        _python(flow_id, name)


@st.dialog("Export as Python", width="large")
def _python(flow_id: str, name: str) -> None:
    from builder.export.project import as_zip

    with st.container(key="python-export"), errors_shown():
        document = studio().flows.get(flow_id).document
        try:
            files = python_files(studio(), document)
        except FlowProblems as error:
            lines = ["Put these right first:", *map(str, error.problems[:_MOST_PROBLEMS])]
            st.error(plain("\n".join(lines)), icon=":material/error:")
            return
        source = files["graph.py"].decode()
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            st.markdown("A LangGraph project that runs without Flowloom. It holds no key. This is its `graph.py`.")
            st.space("stretch")
            look: dict[str, Any] = {"type": "primary", "icon": ":material/download:", "on_click": "ignore"}
            st.download_button("Download the project", as_zip(files), file_name(name, "zip"), "application/zip", **look)
        if notes := python_notes(studio(), document):
            st.warning(plain("\n".join(notes)), icon=":material/warning:")
        st.code(source[:_LONGEST_SHOWN] + "\n…" * (len(source) > _LONGEST_SHOWN), "python", height=440)
