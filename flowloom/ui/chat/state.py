"""Which chat a tab has open for a flow, and which of its runs the canvas shows."""

import secrets
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from flowloom.server.events import events_url
from flowloom.ui.session import studio
from storage.runs import StoredRun

PAGE = 10
"""How many turns are shown at first, and added by each click on "Show earlier"."""


@dataclass
class OpenChat:
    flow: str
    name: str
    shown: int = PAGE
    lit: str | None = None
    """The run on the canvas, when it is not the last one."""
    refusal: str = ""
    """Why the last message was not sent."""
    unsent: str | None = None
    """Its text, until that is back in the box."""
    refusals: int = 0
    held: list[tuple[bytes, str]] = field(default_factory=list)
    """Its files, when they were not at fault. The box cannot be given them back, so they go with the next one."""
    inputs: dict[str, Any] = field(default_factory=dict)

    def open(self, name: str | None = None) -> None:
        """Go to another chat, or to a new one."""
        self.name, self.shown, self.lit, self.refusal = name or _new_name(), PAGE, None, ""
        self.held = []

    def runs(self, most: int) -> list[StoredRun]:
        return studio().history.runs.latest(self.flow, self.name, most=most)

    def lit_run(self) -> StoredRun | None:
        return studio().history.runs.get(self.lit) if self.lit else next(iter(self.runs(1)), None)

    def events_url(self) -> str | None:
        run = self.lit_run()
        return events_url(run.id, run.attempt) if run else None


def _new_name() -> str:
    return f"chat-{secrets.token_hex(6)}"


def chat_of(flow_id: str) -> OpenChat:
    """After a reload or a restart, this is the flow's latest chat."""
    chats: dict[str, OpenChat] = st.session_state.setdefault("chats", {})
    if flow_id not in chats:
        latest = studio().history.chats.latest(flow_id, 1)
        chats[flow_id] = OpenChat(flow_id, latest[0].name if latest else _new_name())
    return chats[flow_id]
