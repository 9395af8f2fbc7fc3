"""The pins that the page's own chat runs with, and the notice that there are some."""

from typing import Any

import streamlit as st

from flowloom.debugging.pins import Pins
from flowloom.editing import Editor
from flowloom.ui.session import studio
from flowloom.ui.texts import plain
from nodes_library.values import shorten


def pins_of(flow_id: str) -> dict[str, Any]:
    document = studio().flows.flow(flow_id)
    return studio().part(Pins).of(flow_id, document) if document else {}


def pins_notice(editor: Editor) -> None:
    pins = studio().part(Pins)
    with st.container():
        if not (pinned := pins.of(editor.flow.id, editor.document)):
            return
        with st.container(key="pins", horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall"):
            about = "A pinned step does not run in this chat. It gives its pinned output instead."
            st.markdown(f":material/keep: Pinned: **{plain(shorten(', '.join(pinned)))}**", help=about, width="stretch")
            if st.button("Unpin all" if len(pinned) > 1 else "Unpin", "unpin-all", type="tertiary", size="small"):
                pins.unpin(editor.flow.id, editor.document, *pinned)
                st.rerun()
