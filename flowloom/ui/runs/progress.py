"""A run that has not come to its end: following it, answering it, stopping it and going on with it."""

import streamlit as st

from flowloom.ui.chat.questions import show_question
from flowloom.ui.chat.state import OpenChat
from flowloom.ui.session import errors_as_toasts, errors_shown, studio, wait_for
from flowloom.ui.texts import counted, show_text
from storage.runs import StoredRun

_LOOK_SECONDS = 0.3


def run_controls(run: StoredRun, where: str) -> None:
    runs = studio().runs
    if run.status == "running":
        _follow(run.id, run.attempt)
    if run.status in ("running", "waiting"):
        clicked, work = st.button("Stop", f"stop:{where}", icon=":material/stop_circle:", size="small"), runs.stop
    elif run.status in ("failed", "stopped"):
        about = "Finished steps are kept, and the flow runs as it was then. Rerun from a step to use your edits."
        clicked, work = (
            st.button("Go on", f"go-on:{where}", about, icon=":material/play_arrow:", size="small"),
            runs.resume,
        )
    else:
        return
    if clicked:
        with errors_as_toasts():
            wait_for(work(run.id))
        st.rerun()


@st.fragment(run_every=_LOOK_SECONDS)
@errors_shown()
def _follow(run_id: str, attempt: int) -> None:
    if run_id not in studio().runs.live:
        studio().runs.owners.release_orphans()
    run = studio().history.runs.get(run_id)
    if not run or (run.status, run.attempt) != ("running", attempt):
        st.rerun()


def open_question(chat: OpenChat, run: StoredRun) -> None:
    """The oldest one. Answering it brings the next."""
    if run.status == "waiting" and (asked := studio().history.questions(run.id)):
        show_question(chat, run.id, asked[0])
        if len(asked) > 1:
            show_text(f"{counted(len(asked) - 1, 'more question')} after this one.", "fl-quiet")
