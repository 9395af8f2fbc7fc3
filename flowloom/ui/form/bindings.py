"""Ties widgets to values in the flow, so that typing saves and undo shows.

A change is found by comparing, not by a callback alone: Streamlit drops a callback when a newer event interrupts it.
"""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from flowloom.ui.session import toast_later
from nodes_library.errors import FlowloomError
from storage.database import StorageError

_HELD_UP = "bindings-held-up"


@dataclass
class _Binding:
    key: str
    stored: Any
    """The flow's value, as the widget would show it."""
    seen: Any
    """The widget's value when it was last looked at."""
    save: Callable[[Any], None]
    error: str = ""


def _bindings() -> dict[str, _Binding]:
    bindings: dict[str, _Binding] = st.session_state.setdefault("bindings", {})
    return bindings


def bind(name: str, stored: Any, save: Callable[[Any], None]) -> dict[str, Any]:
    """The `key`, `value` and `on_change` that make a widget show `stored` and call `save` with each new value.

    A value that changed elsewhere gets a new widget. Putting it into the old one takes a message that the browser
    can miss, and the old text would then come back as if it had been typed.
    """
    binding = _bindings().get(name)
    if not binding or binding.key not in st.session_state or stored not in (binding.stored, binding.seen):
        binding = _bindings()[name] = _Binding(f"{name}:{secrets.token_hex(4)}", stored, stored, save)
    binding.stored, binding.save = stored, save
    return {"key": binding.key, "value": binding.seen, "on_change": _changed}


def refusal(name: str) -> str:
    """Why what is typed in this widget could not be saved."""
    return binding.error if (binding := _bindings().get(name)) else ""


def flush() -> bool:
    """Save every widget that has changed. True if there was one, or if what was held up has now been saved."""
    bindings, changed = _bindings(), False
    # A change stays in line until the database has taken it, also when its widget is gone.
    line: dict[str, _Binding] = st.session_state.setdefault("bindings-in-line", {})
    for name, binding in list(bindings.items()):
        if binding.key not in st.session_state:
            del bindings[name]
        elif (value := st.session_state[binding.key]) != binding.seen:
            binding.seen, binding.error, changed = value, "", True
            line.pop(name, None)
            line[name] = binding
    st.session_state[_HELD_UP] = ""
    for name, binding in list(line.items()):
        try:
            binding.save(binding.seen)
            binding.stored = binding.seen
        except StorageError as error:
            st.session_state[_HELD_UP] = str(error)
            break
        except FlowloomError as error:
            binding.error = str(error)
            if name not in bindings:
                toast_later(f"What you typed earlier could not be saved. {error}", ":material/error:")
        except Exception:
            del line[name]
            raise
        del line[name]
        changed = True
    return changed


def held_up() -> str:
    """Why the database has not taken what was typed. Each `flush` tries again."""
    return str(st.session_state.get(_HELD_UP, ""))


def _changed() -> None:
    flush()
    st.rerun()
