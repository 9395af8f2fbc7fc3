"""The form for a flow's inputs, above the chat box."""

from typing import Any

import streamlit as st

from builder.header import BadInput, Input
from flowloom.ui.chat.state import OpenChat
from flowloom.ui.texts import plain


def inputs_form(chat: OpenChat, inputs: list[Input]) -> None:
    chat.inputs = {}
    with st.container():
        if inputs:
            with st.expander("Inputs", expanded=True, type="compact"), st.container(gap="xsmall", key="inputs"):
                chat.inputs = {field.name: _ask(chat, field) for field in {f.name: f for f in inputs}.values()}


def _ask(chat: OpenChat, field: Input) -> Any:
    try:
        default = None if field.default is None else field.read(field.default)
    except BadInput:
        default = None
    label, key = plain(field.name), f"input:{chat.flow}:{field.model_dump_json()}"
    if field.type == "yes_no":
        return st.toggle(label, bool(default), key)
    if field.type == "number":
        return st.number_input(
            label, value=None if default is None else float(default), format="%.12g", step=1.0, key=key
        )
    if field.type == "choice":
        return st.selectbox(label, field.options, None if default is None else field.options.index(default), key=key)
    return st.text_input(label, default or "", key=key)
