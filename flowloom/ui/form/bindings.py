"""Ties widgets to values in the flow, so that typing saves and undo shows.

A change is found by comparing, not by a callback alone: Streamlit drops a callback when a newer event interrupts it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from flowloom.studio import USER_ERRORS


@dataclass
class _Binding:
    stored: Any
    """The flow's value, as the widget would show it."""
    seen: Any
    """The widget's value when it was last looked at."""
    save: Callable[[Any], None]
    error: str = ""


def _bindings() -> dict[str, _Binding]:
    bindings: dict[str, _Binding] = st.session_state.setdefault("bindings", {})
    return bindings


def bind(key: str, stored: Any, save: Callable[[Any], None]) -> dict[str, Any]:
    """The arguments that make a widget show `stored` and call `save` with each new value."""
    binding = _bindings().get(key)
    if binding and binding.stored == stored and key in st.session_state:
        binding.save = save
    else:
        if key not in st.session_state or st.session_state[key] != stored:
            st.session_state[key] = stored
        _bindings()[key] = _Binding(stored, stored, save)
    return {"key": key, "on_change": _changed}


def refusal(key: str) -> str:
    """Why what is typed in this widget could not be saved."""
    return binding.error if (binding := _bindings().get(key)) else ""


def flush() -> bool:
    """Save every widget that has changed. True if there was one."""
    bindings, changed = _bindings(), False
    for key, binding in list(bindings.items()):
        if key not in st.session_state:
            del bindings[key]
        elif (value := st.session_state[key]) != binding.seen:
            binding.seen, binding.error, changed = value, "", True
            try:
                binding.save(value)
            except USER_ERRORS as error:
                binding.error = str(error)
    return changed


def _changed() -> None:
    flush()
    st.rerun()
