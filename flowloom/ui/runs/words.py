"""How the debugger words statuses, usage and values."""

import json
import time
from typing import Any

import streamlit as st

from builder.header import BadInput
from flowloom.debugging.stored import Spent
from flowloom.ui.texts import counted, show_text, show_tree
from nodes_library.journal import Entry
from storage.run_lists import RunLine

STATUSES = {
    "done": ("Done", "check_circle", "green"),
    "failed": ("Failed", "error", "red"),
    "waiting": ("Waiting", "front_hand", "orange"),
    "running": ("Running", "pending", "blue"),
    "rejected": ("Rejected", "block", "gray"),
    "stopped": ("Stopped", "stop_circle", "gray"),
}
_ORIGINS = {"page": "Chat", "api": "API", "command": "Command", "link": "Shared link", "rerun": "Rerun"}
_SHORTCUTS = {"pinned": ("Pinned", "keep"), "edited": ("Your output", "edit"), "reused": ("Reused", "history")}


def badge(status: str) -> str:
    word, icon, colour = STATUSES[status]
    return f":{colour}-badge[:material/{icon}: {word}]"


def shortcut(entry: Entry) -> tuple[str, str] | None:
    """The word and icon for a step that did not run."""
    return next((shown for name, shown in _SHORTCUTS.items() if name in entry.detail), None)


def entry_badge(entry: Entry) -> str:
    taken = shortcut(entry)
    return f":violet-badge[:material/{taken[1]}: {taken[0]}]" if taken else badge(entry.status)


def money(cost: float) -> str:
    """Prices have no currency, so neither has this."""
    return f"{cost:,.2f}" if cost >= 1 or not cost else f"{cost:.6f}".rstrip("0") if cost >= 1e-6 else "<0.000001"


def spending(spent: Spent) -> list[str]:
    if not spent.model_calls:
        return []
    tokens = f"{spent.input_tokens:,} tokens in, {spent.output_tokens:,} out"
    return [
        counted(spent.model_calls, "model call"),
        *([tokens] if spent.input_tokens or spent.output_tokens else []),
        *([] if spent.cost is None else [f"cost {money(spent.cost)}"]),
    ]


def kind_of(line: RunLine) -> str:
    return "One step" if line.only else _ORIGINS.get(line.origin or "api", "")


def clock(moment: float) -> str:
    return time.strftime("%d %b %Y, %H:%M:%S", time.localtime(moment)).lstrip("0")


def heading(text: str) -> None:
    show_text(text, "fl-heading")


def show_exact(value: Any) -> None:
    """A value as it is, with no Markdown."""
    if isinstance(value, dict | list) and value:
        show_tree(value, "fl-exact")
    elif value is None or value == "":
        show_text("Empty", "fl-exact fl-quiet")
    else:
        show_text(value if isinstance(value, str) else json.dumps(value), "fl-exact")


class ValueBox:
    """A box to edit a value in: as text, or as JSON."""

    def __init__(self, label: str, value: Any, key: str) -> None:
        is_text = value is None or isinstance(value, str)
        shown = (value or "") if is_text else json.dumps(value, ensure_ascii=False, indent=2)
        self._typed = st.text_area(label, shown, 140, key=key)
        self._as_json = st.checkbox("Read it as JSON: a number, a list or named fields", not is_text, f"{key}:json")

    def value(self) -> Any:
        try:
            return json.loads(self._typed) if self._as_json else self._typed
        except (ValueError, RecursionError) as error:
            raise BadInput(f"That is not JSON: {error}. Correct it, or untick the box to use it as text.") from None
