"""Puts the canvas on a Streamlit page: to edit a flow, or only to look at one."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.components.v2.get_bidi_component_manager import get_bidi_component_manager
from streamlit.components.v2.manifest_scanner import ComponentConfig, ComponentManifest
from streamlit.components.v2.types import ComponentRenderer

from builder.checks import Problem
from builder.edits import Selection
from builder.tree import Document
from flowloom.canvas.gestures import Gesture, Select, perform
from flowloom.canvas.inbox import Inbox
from flowloom.canvas.view import View, flow_view, palette_view
from flowloom.editing import Editor

_BUNDLE = Path(__file__).with_name("bundle")


def take_gestures(editor: Editor) -> bool:
    """Apply what the editor's canvas has reported since the last call. True if there was anything."""
    key = _key(editor)
    return _inbox(key).take(_parcel(key), partial(perform, editor))


def edit_flow(editor: Editor, events_url: str | None, on_gestures: Callable[[], None]) -> None:
    """Draw the editing canvas. `on_gestures` is a widget callback, which should call `take_gestures`."""
    view = flow_view(editor.document, editor.problems) | {
        "palette": palette_view(),
        "selection": asdict(editor.selection),
        "readOnly": False,
        "canUndo": editor.can_undo,
        "canRedo": editor.can_redo,
        "eventsUrl": events_url,
    }
    _mount(_key(editor), view, on_gestures)


def show_flow(
    document: Document,
    *,
    key: str,
    marks: Mapping[str, str] | None = None,
    events: Sequence[Mapping[str, Any]] = (),
    events_url: str | None = None,
    problems: Iterable[Problem] = (),
    selected: str | None = None,
    on_select: Callable[[str | None], None] | None = None,
    private: bool = False,
    height: int | str | None = None,
) -> str | None:
    """Draw a flow that cannot be edited, and return the id of the step selected in it.

    `marks` maps step ids to added, removed, changed or moved. A run's statuses come as `events`, or live from
    `events_url`. Each new value of `selected` selects that step; a click selects another, and calls `on_select` as a
    widget callback. `private` keeps prompts, rules and notes from the page. `height` is in pixels, or a CSS length.
    The view is framed anew for each `key`.
    """
    held: dict[str, Any] = st.session_state.setdefault(f"{key}:selection", {"asked": None, "now": Selection()})

    def select(gesture: Gesture, _clipboard: str | None) -> None:
        if isinstance(gesture, Select):
            held["now"] = Selection(tuple(gesture.steps), gesture.branch)

    def current() -> str | None:
        return next(reversed(held["now"].steps), None)

    def take() -> None:
        if _inbox(key).take(_parcel(key), select) and on_select:
            on_select(current())

    _inbox(key).take(_parcel(key), select)
    if selected != held["asked"]:
        held["asked"] = selected
        if selected != current():
            held["now"] = Selection((selected,) if selected else ())
    view = flow_view(document, problems, marks, private=private)
    view |= {"selection": asdict(held["now"]), "events": list(events), "eventsUrl": events_url, "height": height}
    _mount(key, view, take)
    return current()


def _key(editor: Editor) -> str:
    return f"canvas-{editor.flow.id}"


def _inbox(key: str) -> Inbox:
    inbox: Inbox = st.session_state.setdefault(f"{key}:inbox", Inbox())
    return inbox


def _parcel(key: str) -> Any:
    return (st.session_state.get(key) or {}).get("parcel")


def _mount(key: str, view: View, on_gestures: Callable[[], None]) -> None:
    plain: View = {"palette": [], "readOnly": True, "canUndo": False, "canRedo": False, "events": [], "height": None}
    # As bytes, because Streamlit would search any other value for data frames.
    data = json.dumps(plain | view | {"receipt": _inbox(key).receipt()}, separators=(",", ":")).encode()
    _component()(key=key, data=data, on_parcel_change=on_gestures)


def _component() -> ComponentRenderer:
    # The script's name changes with its content, also under a running server when it is rebuilt.
    return _registered(get_bidi_component_manager(), next(_BUNDLE.glob("canvas-*.js")).name)


@lru_cache(maxsize=1)
def _registered(manager: BidiComponentManager, script: str) -> ComponentRenderer:
    """The bundle is served as a file, which the browser keeps. Inline, it would travel again with every edit."""
    manifest = ComponentManifest("flowloom", "0", [ComponentConfig("canvas", _BUNDLE.name)])
    manager.register_from_manifest(manifest, _BUNDLE.parent)
    return st.components.v2.component("flowloom.canvas", js=script)
