"""The approvals that visitors' runs wait for, which only the owner may answer."""

import streamlit as st

from flowloom.editing import Editor
from flowloom.sharing.links import Links
from flowloom.ui.chat.questions import question_form
from flowloom.ui.session import errors_shown, studio, wait_for
from flowloom.ui.texts import ago, counted, show_text

_MOST_SHOWN = 10


def approvals_section(editor: Editor) -> None:
    approvals = studio().part(Links).approvals(editor.flow.id)
    if not approvals:
        show_text("Nothing is waiting. When a visitor's message needs your approval, it shows up here.", "fl-quiet")
    for approval in approvals[:_MOST_SHOWN]:
        run, question = approval.run, approval.question
        key = f"share:{run.id}:{question.id}"
        with st.container(border=True, gap="xsmall", key=f"approval-{key}"), errors_shown():
            st.caption(f"A visitor wrote {ago(run.started)}:")
            show_text(run.message, "fl-user")
            if answer := question_form(key, question):
                wait_for(studio().runs.answer(run.id, question.id, answer))
                st.rerun()
    if len(approvals) > _MOST_SHOWN:
        show_text(f"{counted(len(approvals) - _MOST_SHOWN, 'more approval')} after these.", "fl-quiet")
