"""The latest trial: its score, its rows with their cures, and what changed since the previous version."""

from html import escape

import streamlit as st

from builder.diff import Diff
from builder.plan import Plan
from flowloom.editing import Editor
from flowloom.test_sets.checks import Verdict
from flowloom.test_sets.examples import lesson_of, teach
from flowloom.test_sets.report import Changes, Report, percent
from flowloom.test_sets.routers import Routers
from flowloom.test_sets.trials import Trials, baseline
from flowloom.ui.diff_view import show_changes
from flowloom.ui.navigation import show_run
from flowloom.ui.runs.paging import paged
from flowloom.ui.session import errors_as_toasts, studio
from flowloom.ui.test_sets.matrix import show_matrices
from flowloom.ui.texts import ago, counted, duration, plain, show_text
from nodes_library.values import shorten
from storage.test_sets import Trial


def show_results(editor: Editor, trials: list[Trial]) -> None:
    read = studio().part(Trials).report
    report, earlier = read(trials[0]), read(before) if (before := baseline(trials)) else None
    changes = report.since(earlier) if earlier else None
    _tiles(report, earlier, changes)
    trial = report.trial
    if trial.status == "stopped":
        st.info(plain(f"Stopped after {trial.finished:,} of {counted(trial.total, 'row')}. {trial.error or ''}"))
    counts = {"Failed": f" ({len(report.failed):,})", "All": f" ({len(report.verdicts):,})"}
    with st.container(key="tests-looks", horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall"):
        look = st.segmented_control(
            "Results",
            ["Failed", "All", *(["Confusion matrix"] if report.matrices else []), *(["Changes"] if earlier else [])],
            default="Failed" if report.failed else "All",
            format_func=lambda name: name + counts.get(name, ""),
            required=True,
            key=f"tests-look:{trial.id}",
            label_visibility="collapsed",
            size="small",
        )
        if _document(trial) != editor.document:
            st.space("stretch")
            st.badge("The flow has changed: run the tests again", icon=":material/history:", color="orange")
    with st.container(key="tests-body", gap="xsmall"):
        if look == "Confusion matrix":
            show_matrices(report.matrices)
        elif look == "Changes" and earlier and changes:
            _changes(editor, report, earlier, changes)
        elif verdicts := report.failed if look == "Failed" else report.verdicts:
            _rows(editor, trial, verdicts, look)
        else:
            show_text("No row failed.", "fl-quiet fl-nothing")
        for remark in report.remarks:
            show_text(remark, "fl-quiet")


def _document(trial: Trial) -> dict[str, object]:
    return studio().programs.pinned(trial.snapshot).plan.document


def _tiles(report: Report, earlier: Report | None, changes: Changes | None) -> None:
    trial, count = report.trial, len(report.verdicts)
    since = ("Since the previous version", "–", "Edit the flow and run again")
    if earlier and changes:
        title = since[0] if earlier.trial.snapshot != trial.snapshot else "Since the last run"
        words = [
            f"{len(rows):,} {word}" for word, rows in (("fixed", changes.fixed), ("broken", changes.broken)) if rows
        ]
        was = f"It was {percent(earlier.passed, len(earlier.verdicts))} of {len(earlier.verdicts):,}"
        since = (title, ", ".join(words) or ("No change" if changes.shared else "Other tests"), was)
    tiles = [
        ("Pass rate", percent(report.passed, count) if count else "–", f"{report.passed:,} of {count:,} passed"),
        since,
        ("Time", duration(trial.seconds), ago(trial.started + trial.seconds).capitalize()),
        ("Tokens", f"{report.tokens:,}", counted(report.model_calls, "model call")),
    ]
    html = [
        f"<small>{escape(name)}</small><b>{escape(value)}</b><small>{escape(more)}</small>"
        for name, value, more in tiles
    ]
    html[0] += f'<span class="fl-meter"><i style="width:{report.passed / count:.1%}"></i></span>' if count else ""
    st.html(f'<div class="fl-tiles">{"".join(f"<div>{tile}</div>" for tile in html)}</div>')


def _changes(editor: Editor, report: Report, earlier: Report, changes: Changes) -> None:
    shared = f"{counted(changes.shared, 'row')} had the same message and expectations then"
    show_text(f"The earlier tests ran {ago(earlier.trial.started)}. {shared}.", "fl-quiet")
    for title, verdicts in (("Broken", changes.broken), ("Fixed", changes.fixed)):
        if verdicts:
            show_text(f"{title} ({len(verdicts):,})", "fl-heading")
            _rows(editor, report.trial, verdicts, title)
    show_text("What changed in the flow", "fl-heading")
    show_changes(Diff(_document(earlier.trial), _document(report.trial)), "Nothing in its own steps or settings.")


def _rows(editor: Editor, trial: Trial, verdicts: list[Verdict], name: str) -> None:
    routers = Routers(Plan(editor.document))
    shown = paged(verdicts, f"{trial.id}:{name}")
    with st.container(gap=None):
        for _, verdict in shown:
            key = f"{trial.id}-{verdict.row}"
            with st.container(
                key=f"test-row-{key}", horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall"
            ):
                st.html(_described(verdict))
                _cure(editor, verdict, routers, key)
                st.button(
                    "Open run",
                    f"test-run:{key}",
                    on_click=show_run,
                    args=[editor.flow.id, verdict.run],
                    icon=":material/troubleshoot:",
                    type="tertiary",
                    size="small",
                    disabled=not verdict.run,
                )


def _described(verdict: Verdict) -> str:
    mark, word = ("✓", "passed") if verdict.passed else ("✕", "failed")
    went = " + ".join(name for names in verdict.taken.values() for name in names)
    detail = " ".join(verdict.problems) or " → ".join(filter(None, [went, shorten(verdict.output, 200)]))
    return (
        f'<div class="fl-verdict fl-{word}"><i role="img" aria-label="{word}">{mark}</i><small>{verdict.row}</small>'
        f'<div><b dir="auto">{escape(shorten(verdict.input, 200) or "Empty message")}</b>'
        f'<span dir="auto">{escape(shorten(detail, 700))}</span></div></div>'
    )


def _cure(editor: Editor, verdict: Verdict, routers: Routers, key: str) -> None:
    if not (lesson := lesson_of(verdict, routers)):
        return
    name = plain(shorten(lesson.branch, 24))
    revision, example = st.session_state.get(f"taught:{key}", (0, ""))
    if not any(
        each.name == lesson.branch and example in each.examples for each in routers.nodes[lesson.router].branches
    ):
        label = f"Make it an example of **{name}**"
        st.button(label, f"teach:{key}", on_click=_teach, args=[editor, verdict, key], size="small")
        return
    st.badge(f"Now an example of {name}", icon=":material/check:", color="green")
    if revision == editor.flow.revision and editor.can_undo:
        st.button("Undo", f"unteach:{key}", on_click=_undo, args=[editor], icon=":material/undo:", size="small")


def _teach(editor: Editor, verdict: Verdict, key: str) -> None:
    with errors_as_toasts():
        example = teach(studio(), editor, verdict)
        st.session_state[f"taught:{key}"] = (editor.flow.revision, example)


def _undo(editor: Editor) -> None:
    with errors_as_toasts():
        editor.undo()
