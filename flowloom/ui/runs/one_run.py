"""One run: stepping through it on the canvas or the timeline, with the chosen step beside it."""

from functools import partial

import streamlit as st

from builder.engine.likeness import Likeness
from builder.plan import Plan
from flowloom.canvas.component import show_flow
from flowloom.debugging.stored import OpenRun
from flowloom.editing import Editor
from flowloom.server.events import events_url
from flowloom.ui.chat.state import chat_of
from flowloom.ui.runs.actions import Subject, step_actions
from flowloom.ui.runs.comparison import comparison
from flowloom.ui.runs.inspector import step_details, step_heading, whole_run
from flowloom.ui.runs.laps import lap_picker
from flowloom.ui.runs.place import open_run
from flowloom.ui.runs.progress import open_question, run_controls
from flowloom.ui.runs.stepper import Stepper
from flowloom.ui.runs.timeline import timeline
from flowloom.ui.runs.words import badge, clock, heading, spending
from flowloom.ui.session import studio
from flowloom.ui.texts import counted, duration, plain, show_text, show_tree
from nodes_library.journal import Entry
from nodes_library.values import shorten

_HERE = "view"


def one_run(editor: Editor, opened: OpenRun) -> None:
    stepper = Stepper(opened)
    with st.container(key="run", gap="xsmall"):
        _title(editor, opened)
        with st.container(key="run-bar", horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall"):
            looks = ["Flow", "Timeline", "Compare"]
            look = st.segmented_control(
                "Show", looks, default="Flow", required=True, key="run-look", label_visibility="collapsed", size="small"
            )
            if look != "Compare":
                stepper.controls()
        with st.container(key="run-body", horizontal=True, wrap=False, gap=None):
            if look == "Compare":
                with st.container(key="run-compare", gap="xsmall"):
                    comparison(opened)
                return
            with st.container(key="run-left", gap=None):
                (timeline if look == "Timeline" else _canvas)(opened, stepper)
            with st.container(key="run-right", width=350, gap="xsmall"):
                _beside(editor, opened, stepper)


def _title(editor: Editor, opened: OpenRun) -> None:
    run = opened.run
    with st.container(key="run-title", horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall"):
        st.button("All runs", icon=":material/arrow_back:", size="small", on_click=open_run, args=[run.flow, None])
        st.markdown(badge(run.status), width="content")
        show_text(shorten(run.message, 200) or "Empty message", "fl-run-message")
        if opened.plan.document != editor.document and (opened.fork or not run.options.get("only")):
            edited = shorten(", ".join(opened.edited_since(editor.document)), 300)
            about = "This shows the flow as it was when it ran." + f" Edited since: {plain(edited)}." * bool(edited)
            st.badge("Earlier version", icon=":material/history:", color="orange", help=about)
        if (parent := run.options.get("parent")) and studio().history.runs.get(parent):
            about = "Open the run that this one was made from"
            st.button(
                "Original", help=about, icon=":material/undo:", size="small", on_click=open_run, args=[run.flow, parent]
            )
        run_controls(run, _HERE)
    facts = [clock(run.started)]
    if opened.fork:
        start = opened.label(opened.fork.start)
        reused = sum("reused" in entry.detail for entry in opened.steps)
        facts += (
            [f"only {start}"]
            if run.options.get("only")
            else [f"rerun from {start}", f"{counted(reused, 'step')} reused"]
        )
    facts += [duration(run.seconds)] if run.seconds else []
    show_text(" · ".join([*facts, *spending(opened.spent())]), "fl-quiet fl-run-facts")


def _canvas(opened: OpenRun, stepper: Stepper) -> None:
    run, going = opened.run, opened.run.status == "running"
    show_flow(
        studio().flows.safe.without_keys(opened.plan.document),
        key=f"run-canvas-{run.id}",
        events=opened.events_after(stepper.index) if stepper.entry and not going else (),
        events_url=events_url(run.id, run.attempt) if going else None,
        selected=stepper.idle or (stepper.entry.step if stepper.entry else None),
        on_select=stepper.select,
        height="var(--fl-run-height)",
    )


def _beside(editor: Editor, opened: OpenRun, stepper: Stepper) -> None:
    run, chat = opened.run, chat_of(opened.run.flow)
    # The chat shows the questions of its own runs.
    if run.chat != chat.name:
        open_question(chat, run)
    elif run.status == "waiting":
        show_text("This run is waiting for your answer in the chat.", "fl-route")
    tab = st.segmented_control(
        "Details",
        ["Step", "State", "Answer"],
        default="Step",
        required=True,
        key="run-tab",
        label_visibility="collapsed",
        size="small",
        width="stretch",
    )
    entry = stepper.entry
    if tab == "Answer" or entry is None:
        whole_run(opened)
    elif tab == "State":
        _state(opened, stepper.index, entry)
    elif stepper.idle:
        show_text(f"'{stepper.idle}' has no outcome in this run: it was skipped, or not reached.", "fl-quiet")
    else:
        _step(editor, opened, stepper, entry)


def _state(opened: OpenRun, index: int, entry: Entry) -> None:
    state = opened.hide(opened.state_after(index))
    if entry.status == "done":
        heading("New at this step")
        show_tree({entry.step: state.pop(entry.step)}, "fl-exact fl-fresh")
    heading("From before")
    show_tree({"input": opened.run.message, **state}, "fl-exact")
    if values := opened.hide(opened.chat_after(index)):
        heading("Kept for the chat")
        show_tree(values, "fl-exact")


def _step(editor: Editor, opened: OpenRun, stepper: Stepper, entry: Entry) -> None:
    step_heading(opened, entry)
    lap_picker(opened, entry, _HERE, stepper.go_to)
    place = Likeness(opened.plan, Plan(editor.document)).now(entry.step)
    if place is None:
        show_text("This step is no longer in the flow.", "fl-route")
    elif opened.run.status != "running":
        step_actions(Subject(editor, place, partial(open_run, opened.run.flow), opened, entry), _HERE)
    step_details(opened, entry, _HERE)
