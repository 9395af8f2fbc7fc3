"""A widget that shows a choice which other controls make too."""

import secrets
from collections.abc import Callable
from typing import Any

import streamlit as st


def mirror(name: str, value: Any, pick: Callable[[Any], None]) -> dict[str, Any]:
    """The `key` and `on_change` of a widget whose default is `value`.

    A click before the redraw reports the widget's old value, which must not take back a choice made elsewhere. So such
    a choice gets a new widget, and the old one, whose callback Streamlit still calls, ignores the value that it showed.
    """
    key = st.session_state.get(name)
    if key is None or st.session_state.get(key) != value:
        key = st.session_state[name] = f"{name}:{secrets.token_hex(4)}"

    def changed() -> None:
        if (chosen := st.session_state.get(key, value)) != value:
            pick(chosen)

    return {"key": key, "on_change": changed}
