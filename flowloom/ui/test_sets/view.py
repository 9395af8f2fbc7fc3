"""The editor's Tests view: the bar with Run and Stop, over the messages or their results."""

from functools import partial

import streamlit as st

from builder.plan import Plan
from flowloom.editing import Editor
from flowloom.test_sets.cases import Cases
from flowloom.test_sets.checks import BadCases, read_rows
from flowloom.test_sets.routers import Routers
from flowloom.test_sets.table import write_cases
from flowloom.test_sets.trials import Trials
from flowloom.ui.mirror import mirror
from flowloom.ui.session import errors_as_toasts, errors_shown, studio, wait_for
from flowloom.ui.test_sets.results import show_results
from flowloom.ui.test_sets.sheet import save_typing, show_sheet
from flowloom.ui.test_sets.upload import upload_dialog
from flowloom.ui.texts import counted, plain, show_text
from nodes_library.values import shorten
from storage.test_sets import Cells, Trial

_LOOK_SECONDS = 0.5
_EMPTY = (
    "Keep messages here with what you expect of each, and see how many the flow gets right after every change. "
    "Click the empty row to type one, upload a spreadsheet, or press “Add to tests” under an answer in the chat.\n"
    "Tests never change the sample shop. Calls to models, the web and your own tools are real."
)


def tests_view(editor: Editor) -> None:
    flow_id, plan = editor.flow.id, Plan(editor.document)
    save_typing(flow_id)
    rows, trials = studio().part(Cases).all(flow_id), studio().part(Trials).latest(flow_id)
    with st.container(key="tests", gap="xsmall"), errors_shown():
        tab = _bar(flow_id, plan, [cells for cells in rows.values() if cells], trials[0] if trials else None)
        if tab == "Messages":
            _messages(flow_id, plan, rows)
        elif not trials:
            show_text("No results yet. Press “Run tests”.", "fl-quiet fl-nothing")
        elif trials[0].status == "running":
            _progress(flow_id, trials[0].id)
        else:
            show_results(editor, trials)


def _bar(flow_id: str, plan: Plan, rows: list[Cells], last: Trial | None) -> str:
    key, trials = f"tests-tab:{flow_id}", studio().part(Trials)
    shown = st.session_state.setdefault(key, "Results" if last else "Messages")
    with st.container(key="tests-bar", horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall"):
        # The choice is kept apart from the widget, so that it outlasts a look at a run, and a dialog can change it.
        st.segmented_control(
            "Show",
            ["Messages", "Results"],
            default=shown,
            required=True,
            label_visibility="collapsed",
            size="small",
            **mirror(f"{key}:control", shown, partial(st.session_state.__setitem__, key)),
        )
        show_text(counted(len(rows), "test"), "fl-quiet fl-count")
        if st.button("Upload", icon=":material/upload:", size="small"):
            upload_dialog(flow_id, plan, len(rows))
        ready = last if shown == "Results" and last and last.status != "running" else None
        st.download_button(
            "Download results" if ready else "Download tests",
            (lambda: trials.report(ready).as_csv()) if ready else partial(write_cases, rows),
            "results.csv" if ready else "tests.csv",
            "text/csv",
            on_click="ignore",
            icon=":material/download:",
            size="small",
            disabled=not (rows or ready),
        )
        if last and last.status == "running":
            st.button("Stop", icon=":material/stop_circle:", size="small", on_click=_stop, args=[last.id])
        else:
            st.button(
                "Run tests",
                icon=":material/play_arrow:",
                type="primary",
                size="small",
                on_click=_run,
                args=[flow_id],
            )
    return str(shown)


def _run(flow_id: str) -> None:
    save_typing(flow_id)
    with errors_as_toasts():
        try:
            wait_for(studio().part(Trials).start(flow_id))
        except BadCases:
            st.session_state[f"tests-tab:{flow_id}"] = "Messages"
            raise
        st.session_state[f"tests-tab:{flow_id}"] = "Results"


def _stop(trial_id: str) -> None:
    with errors_as_toasts():
        wait_for(studio().part(Trials).stop(trial_id))


@st.fragment(run_every=_LOOK_SECONDS)
@errors_shown()
def _progress(flow_id: str, trial_id: str) -> None:
    trial = next((each for each in studio().part(Trials).latest(flow_id) if each.id == trial_id), None)
    if not trial or trial.status != "running":
        st.rerun()
    with st.container(key="tests-progress", gap="xsmall"):
        st.progress(trial.finished / trial.total, f"**{trial.finished:,} of {trial.total:,}** finished")
        facts = [f"{trial.passed:,} passed", f"{trial.finished - trial.passed:,} failed", f"{trial.seconds:.0f} s"]
        show_text(" · ".join(facts), "fl-count")
        hold_up = studio().part(Trials).hold_up(trial_id)
        show_text(hold_up or "The tests go on if you edit the flow or close this page.", "fl-quiet")


def _messages(flow_id: str, plan: Plan, rows: dict[int, Cells]) -> None:
    routers = Routers(plan)
    with st.container(gap="xsmall"):
        if not any(rows.values()):
            show_text(_EMPTY, "fl-quiet")
        samples = [] if rows else [{"input": text.strip()} for text in plan.header.samples if text.strip()]
        if samples and st.button(f"Start with the flow's {counted(len(samples), 'sample message')}", size="small"):
            studio().part(Cases).take(flow_id, samples)
            st.rerun()
    with st.container(key="tests-sheet", height="stretch", border=False):
        show_sheet(flow_id, rows, plan.header, routers)
    try:
        read_rows(((number, cells) for number, cells in enumerate(rows.values(), 1) if cells), plan.header, routers)
    except BadCases as error:
        st.warning(plain(str(error)), icon=":material/warning:")
        if error.branch and routers.nodes:
            _offer_replacement(flow_id, error.branch, routers)


def _offer_replacement(flow_id: str, cell: str, routers: Routers) -> None:
    about = f"In every row, replace '{shorten(cell, 40)}' with…"
    key = f"tests-replace:{flow_id}:{cell}"
    if new := st.selectbox(plain(about), routers.choices(), None, key=key, placeholder="Choose a branch", width=380):
        studio().part(Cases).replace_branch(flow_id, cell, new)
        st.rerun()
