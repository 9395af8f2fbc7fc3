"""The side panel's third tab: the selected step in the run that is lit on the canvas."""

from functools import partial

import streamlit as st

from builder.engine.likeness import Likeness
from builder.outline import Place
from builder.plan import Plan
from flowloom.debugging.stored import OpenRun, StoredRuns
from flowloom.editing import Editor
from flowloom.ui.chat.state import chat_of
from flowloom.ui.navigation import show_run
from flowloom.ui.runs.actions import Subject, step_actions
from flowloom.ui.runs.inspector import step_details, step_heading, whole_run
from flowloom.ui.runs.laps import lap_picker
from flowloom.ui.runs.place import is_open
from flowloom.ui.runs.progress import open_question, run_controls
from flowloom.ui.runs.words import badge, heading
from flowloom.ui.session import studio
from flowloom.ui.texts import ago, show_text

_HERE = "side"


def last_run_panel(editor: Editor) -> None:
    chat, plan = chat_of(editor.flow.id), Plan(editor.document)
    run, place = chat.lit_run(), plan.by_id.get(editor.selected or "")
    light = partial(setattr, chat, "lit")
    if run is None:
        show_text("Nothing has run in this chat yet. Send a message, then click a step to see what it did.", "fl-quiet")
        if place:
            heading(place.id)
            step_actions(Subject(editor, place, light), _HERE)
        return
    opened = studio().part(StoredRuns).open(run.id)
    with st.container(horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall", key="side-run"):
        kind = "Rerun" if opened.fork else "Run"
        st.markdown(f"{badge(run.status)} :small[:gray[{kind}, {ago(run.started)}]]", width="stretch")
        run_controls(run, _HERE)
        st.button("Open", "side-open", "Open the whole run", on_click=show_run, args=[run.flow, run.id], size="small")
    if not is_open(run):
        open_question(chat, run)
    if place is None:
        show_text("Click a step on the canvas to see what it was given and what it did.", "fl-quiet")
        whole_run(opened)
    else:
        _step(Subject(editor, place, light, opened), opened, Likeness(opened.plan, plan), place)


def _step(subject: Subject, opened: OpenRun, likeness: Likeness, place: Place) -> None:
    then, running = likeness.then(place), opened.run.status == "running"
    chosen = opened.trace.journal.get(st.session_state.get("side-lap", ""))
    entry = then and (chosen if chosen and chosen.step == then.id else opened.telling(then.id))
    if not entry:
        why = "has not finished yet" if running else "did not run this time" if then else "is newer than this run"
        show_text(f"'{place.id}' {why}.", "fl-quiet")
        if not running:
            step_actions(subject, _HERE)
        return
    step_heading(opened, entry)
    lap_picker(opened, entry, _HERE, partial(st.session_state.__setitem__, "side-lap"))
    if likeness.changes(place):
        show_text("You have changed this step since. Rerun from here to see the difference.", "fl-route")
    if not running:
        step_actions(Subject(subject.editor, place, subject.show, opened, entry), _HERE)
    step_details(opened, entry, _HERE)
