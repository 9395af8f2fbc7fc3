"""Approvals and questions in the chat."""

import json
from typing import Any

import streamlit as st

from flowloom.results import OpenQuestion, edited_value
from flowloom.ui.chat.state import OpenChat
from flowloom.ui.session import errors_shown, studio, wait_for
from flowloom.ui.texts import plain, show_markdown, show_text, show_value
from nodes_library.journal import Entry
from nodes_library.questions import Answer
from nodes_library.values import as_text, shorten

_DONE = "Done."


def show_question(chat: OpenChat, run_id: str, question: OpenQuestion, *, in_box: bool = False) -> None:
    """`in_box` is for the question that the chat box answers."""
    key = f"{run_id}:{question.id}"
    if in_box:
        show_markdown(question.message, "fl-answer")
        return
    with st.container(border=True, gap="xsmall", key=f"question-{key}"), errors_shown():
        if answer := question_form(key, question):
            wait_for(studio().runs.answer(run_id, question.id, answer))
            chat.lit = run_id
            st.rerun()


def question_form(key: str, question: OpenQuestion) -> Answer | None:
    """Draws the question, and returns the answer once one is given."""
    if question.kind == "cut_off":
        return _cut_off(key, question)
    st.markdown(f":orange-badge[:material/front_hand: {plain(question.step)} is waiting for you]")
    show_markdown(question.message)
    return (_reply if question.kind == "ask" else _verdict)(key, question)


def _cut_off(key: str, question: OpenQuestion) -> Answer | None:
    st.markdown(f":orange-badge[:material/power_off: {plain(question.step)} was cut off]")
    show_text(question.message)
    # None is the primary one: which is right depends on what the person finds.
    look: dict[str, Any] = {"size": "small", "width": "stretch", "wrap": True}
    skip = st.button("It went through: go on", f"skip:{key}", icon=":material/check:", **look)
    again = st.button("It did not: do it again", f"yes:{key}", icon=":material/replay:", **look)
    end = st.button("End the run here", f"no:{key}", icon=":material/block:", **look)
    with st.expander("If it went through, add its result", type="compact"):
        about = f'Later steps get this in place of its answer. Left empty, they get "{_DONE}"'
        typed = st.text_area(about, height=68, key=f"value:{key}", placeholder="Such as an order number")
    if skip:
        return Answer(value=edited_value(question, typed.strip() or _DONE))
    return Answer(approved=again) if again or end else None


def _reply(key: str, question: OpenQuestion) -> Answer | None:
    with st.form(f"reply:{key}", border=False):
        reply = st.text_input("Your reply", key=f"text:{key}")
        return Answer(value=reply) if st.form_submit_button("Reply", type="primary") else None


def _verdict(key: str, question: OpenQuestion) -> Answer | None:
    value, typed = question.value, None
    if st.session_state.get(f"edit:{key}"):
        shown = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)
        typed = st.text_area("Your version", shown, "content", key=f"value:{key}")
        typed = None if typed == shown else typed
    elif value not in (None, "", {}):
        show_value(value, "fl-answer")
    comment = st.text_input(
        "Comment", key=f"comment:{key}", placeholder="Comment (optional)", label_visibility="collapsed"
    )
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        approved = st.button("Approve", f"yes:{key}", type="primary", icon=":material/check:", size="small")
        rejected = st.button("Reject", f"no:{key}", icon=":material/close:", size="small")
        st.toggle("Edit", key=f"edit:{key}")
    if not (approved or rejected):
        return None
    return Answer(approved=approved, comment=comment, value=None if typed is None else edited_value(question, typed))


def show_answered(entry: Entry) -> None:
    question, answer = entry.detail["question"], Answer.model_validate(entry.output)
    if question["kind"] == "ask" and answer.approved:
        show_markdown(question["message"], "fl-answer")
        show_text(as_text(answer.value), "fl-user")
        return
    if question["kind"] == "cut_off":
        choice = "do it again" if answer.value is None else "go on without repeating it"
        show_text(f"{entry.step} was cut off. You chose to {choice if answer.approved else 'end the run'}.", "fl-route")
        return
    verdict = "rejected" if not answer.approved else "approved" if answer.value is None else "edited and approved"
    what = f"the call to {question['tool']}" if question["tool"] else entry.step
    show_text(f"You {verdict} {what}" + (f": {shorten(answer.comment, 200)}" if answer.comment else "."), "fl-route")
