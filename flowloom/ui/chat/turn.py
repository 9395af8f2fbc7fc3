"""One message with its answer: while it runs, and once it has come to rest."""

from typing import Any

import streamlit as st

from builder.engine.run import SUBFLOW
from flowloom.results import OpenQuestion, RunResult, open_questions, result_of
from flowloom.ui.chat.files import show_files
from flowloom.ui.chat.questions import show_answered, show_question
from flowloom.ui.chat.state import OpenChat
from flowloom.ui.model_offer import model_offer
from flowloom.ui.navigation import show_run
from flowloom.ui.session import errors_as_toasts, errors_shown, studio, wait_for
from flowloom.ui.test_sets.add import add_to_tests_button
from flowloom.ui.texts import counted, duration, plain, show_markdown, show_text, show_tree, show_value
from nodes_library.documents.answers import in_words
from nodes_library.journal import Entry
from storage.runs import StoredRun

_LOOK_SECONDS = 0.12
_MOST_NOTES = 30
_MOST_WRITING = 4
_MOST_QUESTIONS = 10


def show_turn(chat: OpenChat, run: StoredRun, *, last: bool) -> None:
    with st.container(key=f"turn-{run.id}", gap="xsmall"):
        show_files(run.options.get("files", ()), run.id, sent=True)
        if run.message or not run.options.get("files"):
            show_text(run.message, "fl-user")
        history = studio().history
        if run.status == "running":
            asked = history.questions(run.id)
            _running(run.id, run.attempt, _ids(asked))
            for question in asked[:_MOST_QUESTIONS]:
                show_question(chat, run.id, question)
            if st.button("Stop", f"stop:{run.id}", icon=":material/stop_circle:", size="small"):
                wait_for(studio().runs.stop(run.id))
                st.rerun()
            return
        journal = history.journal(run.id)
        entries = list(journal.entries.values())
        _along_the_way(entries)
        result = result_of(run, history.programs.pinned(run.snapshot), journal)
        _outcome(chat, run, result, last)
        with st.container(key=f"foot-{run.id}", gap=None):
            _final_state(chat, run, result, last)
            with st.container(key=f"add-test-{run.id}", width="content"):
                add_to_tests_button(run)


@st.fragment(run_every=_LOOK_SECONDS)
@errors_shown()
def _running(run_id: str, attempt: int, asked: set[str]) -> None:
    picture, run = studio().runs.picture(run_id), studio().history.runs.get(run_id)
    if not run or run.status != "running" or run.attempt != attempt:
        st.rerun()
    # A question that was answered early is still open in the picture, so the database has the last word.
    if _ids(open_questions(picture.entries)) - asked and _ids(studio().history.questions(run_id)) - asked:
        st.rerun()
    with st.container(gap="xsmall"):
        _along_the_way(picture.entries)
        for key, text in list(picture.writing.items())[:_MOST_WRITING]:
            show_text(key, "fl-quiet")
            show_markdown(text, "fl-answer")
        busy = [entry for entry in picture.entries if entry.status == "running" and not entry.part]
        if picture.queued:
            show_text("Waiting for a worker…", "fl-quiet fl-busy")
        elif busy and not picture.writing:
            show_text(picture.progress.get(busy[-1].key) or f"Running {busy[-1].step}…", "fl-quiet fl-busy")


def _ids(questions: list[OpenQuestion]) -> set[str]:
    return {question.id for question in questions}


def _along_the_way(entries: list[Entry]) -> None:
    """The routes taken, the things said and the questions answered."""
    notes = [
        entry
        for entry in entries
        if entry.status == "done"
        and (entry.part == "route" or entry.detail.keys() & {"said", "question", "fell_back", "why"})
    ]
    if len(notes) > _MOST_NOTES:
        show_text(f"{len(notes) - _MOST_NOTES:,} earlier notes are left out.", "fl-quiet")
    for entry in notes[-_MOST_NOTES:]:
        if "said" in entry.detail:
            show_markdown(in_words(entry.detail["said"]), "fl-answer")
        elif "question" in entry.detail:
            show_answered(entry)
        elif "fell_back" in entry.detail:
            show_text(f"{entry.step} used its fallback. {entry.detail['fell_back']}", "fl-route")
        elif SUBFLOW in entry.key:
            continue
        elif entry.part == "route":
            show_text(f"{entry.step} → {', '.join(entry.output['picked'])}\n{entry.output['why']}", "fl-route")
        else:
            show_text(f"{entry.step}: {entry.detail['why']}", "fl-route")


def _outcome(chat: OpenChat, run: StoredRun, result: RunResult, last: bool) -> None:
    if result.status == "done":
        if result.output in ("", None):
            show_text("The flow finished with an empty answer.", "fl-quiet")
        elif (words := in_words(result.output)) != "":
            show_value(words, "fl-answer")
    show_files(result.files, run.id)
    for question in result.waiting[:_MOST_QUESTIONS]:
        show_question(chat, run.id, question, in_box=last and question is _first_ask(result))
    if len(result.waiting) > _MOST_QUESTIONS:
        show_text(f"{counted(len(result.waiting) - _MOST_QUESTIONS, 'more question')} after these.", "fl-quiet")
    if result.status == "rejected":
        st.info(plain(run.error or "Rejected."), icon=":material/block:")
    elif result.status == "stopped":
        st.info("Stopped.", icon=":material/stop_circle:")
    elif run.cure == "connect_model" and last:
        model_offer(lambda: _resume(chat, run))
    elif result.status == "failed":
        st.error(plain(run.error or ""), icon=":material/error:")
    if result.status in ("failed", "stopped") and not (run.cure and last):
        about = (
            "Finished steps are kept. It runs the flow as it was when you sent this; send it again to use your edits."
        )
        if st.button("Go on from there", f"resume:{run.id}", about, icon=":material/play_arrow:", size="small"):
            _resume(chat, run)


def _first_ask(result: RunResult) -> object:
    return next((question for question in result.waiting if question.kind == "ask"), None)


def _resume(chat: OpenChat, run: StoredRun) -> None:
    chat.lit = run.id
    with errors_as_toasts():
        wait_for(studio().runs.resume(run.id))
    st.rerun()


def _final_state(chat: OpenChat, run: StoredRun, result: RunResult, last: bool) -> None:
    usage = result.usage
    facts = [duration(run.seconds), counted(usage.model_calls, "model call")]
    title = "Final state" if result.status == "done" else "State so far"
    box = st.expander(f"{title} · {' · '.join(facts)}", type="compact", key=f"state:{run.id}", on_change="rerun")
    if not box.open:
        return
    with box, st.container(gap="xsmall", key=f"state-{run.id}"):
        if tokens := usage.input_tokens + usage.output_tokens:
            show_text(counted(tokens, "token"), "fl-quiet")
        if result.state:
            show_tree(result.state)
        else:
            show_text("No step has finished.", "fl-quiet")
        with st.container(horizontal=True, gap="small"):
            look: dict[str, Any] = {"type": "tertiary", "size": "small"}
            st.button(
                "Open the run",
                f"open:{run.id}",
                on_click=show_run,
                args=[run.flow, run.id],
                icon=":material/troubleshoot:",
                **look,
            )
            on_canvas = chat.lit == run.id or (last and not chat.lit)
            if not on_canvas and st.button(
                "Show on the canvas", f"light:{run.id}", icon=":material/visibility:", **look
            ):
                chat.lit = run.id
                st.rerun()
