"""What can be done with a step of a run: rerun from it, change its output, try it alone, and pin it."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from builder.edits import SetSetting
from builder.engine.likeness import Likeness
from builder.engine.shortcuts import can_be_given
from builder.outline import Place
from builder.plan import Plan
from flowloom.debugging.pins import Pins
from flowloom.debugging.preview import arriving
from flowloom.debugging.reruns import Reruns
from flowloom.debugging.stored import OpenRun, StoredRuns
from flowloom.editing import Editor
from flowloom.ui.runs.inspector import step_details, step_heading
from flowloom.ui.runs.words import ValueBox
from flowloom.ui.session import errors_shown, studio, wait_for
from flowloom.ui.texts import plain, show_text
from nodes_library.journal import Entry
from nodes_library.plugins import node_types
from nodes_library.settings import Holds
from nodes_library.values import shorten

_LOOK: dict[str, Any] = {"size": "small", "width": "stretch"}


@dataclass(frozen=True)
class Subject:
    """A step as the flow has it now, with what a run has of it."""

    editor: Editor
    place: Place
    show: Callable[[str], None]
    """Puts a new run in front."""
    opened: OpenRun | None = None
    entry: Entry | None = None
    token: str = field(default_factory=lambda: secrets.token_hex(4))
    """Starts the keys of a dialog's widgets, so that what was typed for one step never shows up for another."""

    @property
    def key(self) -> str:
        return self.entry.key if self.entry else self.place.id

    @property
    def label(self) -> str:
        laps = self.opened.trace.spot(self.key).laps_in_words() if self.opened and self.entry else ""
        return f"'{self.place.id}'" + (f" in {laps}" if laps else "")


def step_actions(subject: Subject, where: str) -> None:
    editor, place, entry, pins = subject.editor, subject.place, subject.entry, studio().part(Pins)
    with st.container(horizontal=True, gap="xsmall", key=f"step-actions-{where}"):
        if subject.opened and st.button(
            "Rerun from here", f"rerun:{where}", icon=":material/replay:", type="primary", **_LOOK
        ):
            _rerun(subject)
        if st.button("Try it alone", f"try:{where}", icon=":material/science:", **_LOOK):
            st.session_state.pop("tried", None)
            _try(subject)
        if not can_be_given(place):
            return
        if subject.opened and st.button("Change output", f"change:{where}", icon=":material/edit:", **_LOOK):
            _change_output(subject)
        if place.id in pins.of(editor.flow.id, editor.document):
            if st.button("Unpin", f"unpin:{where}", icon=":material/keep_off:", **_LOOK):
                pins.unpin(editor.flow.id, editor.document, place.id)
                st.rerun()
        elif st.button("Pin output", f"pin:{where}", icon=":material/keep:", **_LOOK):
            _pin(subject, entry.output if entry else "")


def _texts(subject: Subject) -> Callable[[], None]:
    """Boxes for the step's prompts and other long texts. Returns what saves them to the flow."""
    node_type, step = node_types().get(subject.place.type), subject.place.id
    data = Plan(subject.editor.document).by_id.get(step, subject.place).data
    typed = {}
    for name, info in node_type.model_fields.items() if node_type else ():
        long = isinstance(info.json_schema_extra, dict) and info.json_schema_extra.get("widget") == "text"
        if long and any(isinstance(mark, Holds) for mark in info.metadata):
            stored = "" if info.is_required() else info.default
            stored = str(stored if data.get(name) is None else data[name])
            typed[name] = stored, st.text_area(info.title or name, stored, 100, key=f"{subject.token}:{name}")
    if typed:
        show_text("What you change here is saved in the flow. Undo takes it back.", "fl-quiet")

    def save() -> None:
        for name, (stored, text) in typed.items():
            if text != stored:
                subject.editor.apply(SetSetting(step=step, path=(name,), value=text))

    return save


@st.dialog("Rerun from here", width="medium")
def _rerun(subject: Subject) -> None:
    show_text(f"{subject.label} and the steps after it run again, as a new run. The other steps are reused.")
    save = _texts(subject)
    has_laps = "/" in subject.key and can_be_given(subject.place)
    keep_laps = has_laps and st.checkbox(
        "Keep this step's other items and earlier rounds as they were",
        value=True,
        help="Otherwise they run again too if the step has changed, as they would for a new message.",
    )

    def options() -> dict[str, Any]:
        save()
        return {"keep_laps": keep_laps}

    _start(subject, "Rerun", options)


@st.dialog("Change an output", width="medium")
def _change_output(subject: Subject) -> None:
    show_text(f"{subject.label} gives this in place of running, and the steps after it run again, as a new run.")
    box = ValueBox("Output", subject.entry.output if subject.entry else "", f"{subject.token}:box")
    _start(subject, "Rerun with this output", lambda: {"output": box.value()})


def _start(subject: Subject, label: str, options: Callable[[], dict[str, Any]]) -> None:
    assert subject.opened
    likeness = Likeness(subject.opened.plan, Plan(subject.editor.document))
    if others := [each.id for each in likeness.new.places if likeness.changes(each) and each.id != subject.place.id]:
        names = shorten(", ".join(others), 200)
        st.info(plain(f"Changed since that run, and so not reused: {names}."), icon=":material/difference:")
    show_text("Tools and web requests that run again do their work again. The chat is left as it is.", "fl-quiet")
    if st.button(label, type="primary", icon=":material/replay:"):
        with errors_shown():
            subject.show(wait_for(studio().part(Reruns).rerun(subject.opened.run.id, subject.key, **options())))
            st.rerun()


@st.dialog("Try one step", width="large", on_dismiss="rerun")
def _try(subject: Subject) -> None:
    reruns, editor, opened = studio().part(Reruns), subject.editor, subject.opened
    asking, result = st.columns(2, gap="medium")
    with asking, st.container(gap="xsmall"):
        show_text(f"Only {subject.label} runs." + " Other steps' outputs come from the run." * bool(opened))
        save = _texts(subject)
        arrived = arriving(opened, editor.document, subject.place.id, subject.key) if opened else ""
        box = ValueBox("What arrives at it", arrived, f"{subject.token}:box")
        clicked = st.button("Try it", type="primary", icon=":material/play_arrow:")
    with result, st.container(gap="xsmall", key="tried"), errors_shown():
        if clicked:
            save()
            given = box.value()
            work = (
                reruns.try_step(opened.run.id, subject.key, given=given)
                if opened
                else reruns.try_unrun(editor.flow.id, editor.document, subject.place.id, given)
            )
            st.session_state["tried"] = wait_for(work)
        _tried(subject, st.session_state.get("tried"))


def _tried(subject: Subject, run_id: str | None) -> None:
    if run_id is None:
        show_text("The result will show here.", "fl-quiet")
        return
    with st.spinner("Running…"):
        result = wait_for(studio().runs.wait(run_id))
    tried = studio().part(StoredRuns).open(run_id)
    if entry := tried.trace.journal.get(tried.run.options["only"]):
        step_heading(tried, entry)
        step_details(tried, entry, "tried")
    elif result.error:
        st.error(plain(result.error), icon=":material/error:")
    if result.waiting and st.button("Go and answer it", icon=":material/front_hand:"):
        subject.show(run_id)
        st.rerun()


@st.dialog("Pin an output", width="medium")
def _pin(subject: Subject, output: Any) -> None:
    editor, step = subject.editor, subject.place.id
    every = ", for every item and round" * bool(subject.place.loops)
    show_text(f"While it is pinned, '{step}' does not run and gives this instead{every}.")
    box = ValueBox("Output", output, f"{subject.token}:box")
    show_text(
        "A pin holds only in the chat on this page: never in the API, a shared link, a test or an export.", "fl-quiet"
    )
    if st.button("Pin", type="primary", icon=":material/keep:"):
        with errors_shown():
            studio().part(Pins).pin(editor.flow.id, editor.document, step, box.value())
            st.rerun()
