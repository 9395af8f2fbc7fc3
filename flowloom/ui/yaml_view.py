"""The YAML view: the same flow as text, with each problem beside its line."""

import re
from functools import partial

import streamlit as st

from builder.checks import Problem
from builder.diff import Diff
from flowloom.editing import Editor
from flowloom.flow_text import FlowText
from flowloom.flows import Conflict
from flowloom.ui.diff_view import show_changes
from flowloom.ui.form.bindings import bind, held_up
from flowloom.ui.session import studio, toast_later
from flowloom.ui.texts import counted, plain, show_text
from flowloom.versions import Versions

_MOST_PROBLEMS = 50
_SPARE_LINES = 300
"""Numbers for the lines that are typed before the text is next sent."""


def yaml_view(editor: Editor) -> None:
    texts: dict[str, FlowText] = st.session_state.setdefault("flow-texts", {})
    if editor.flow.id not in texts:
        texts[editor.flow.id] = FlowText(studio().part(Versions), editor)
    text = texts[editor.flow.id]
    text.follow()
    problems = text.problems()
    with st.container(key="yaml", gap=None):
        with st.container(key="yaml-bar", horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall"):
            _status(text, problems)
        with st.container(key="yaml-scroll", gap=None), st.container(key="yaml-text", gap=None):
            st.html(_gutter(text.text, problems))
            # A new key for each generation: a box that still holds an older text can never be saved as this one.
            bound = bind(f"yaml:{editor.flow.id}:{text.generation}", text.text, partial(_write, text))
            st.text_area("The flow as YAML", label_visibility="collapsed", **bound)
        if problems or text.refusal:
            with st.container(key="yaml-news", gap="xxsmall"):
                if isinstance(text.refusal, Conflict):
                    show_changes(Diff(text.base, editor.document), "", "Changed since your text was written")
                elif not problems:
                    show_text(str(text.refusal), "fl-problem")
                for problem in problems[:_MOST_PROBLEMS]:
                    show_text(str(problem), "fl-problem")


def _write(text: FlowText, typed: str) -> None:
    """The click that sends the text may also leave this view, so a refusal is told by a toast too."""
    told = text.refusal
    text.write(typed)
    if text.refusal and not told:
        toast_later("Your text is not saved yet. It waits in the YAML view.", ":material/error:")


def _status(text: FlowText, problems: list[Problem]) -> None:
    stale = isinstance(text.refusal, Conflict)
    if text.refusal:
        why = plain(str(text.refusal)) if stale else "Your text is kept here until it can be read."
        st.markdown(f":red[:material/error: **Not saved.**] {why}", width="stretch")
        if stale:
            st.button(
                "Use my text",
                type="primary",
                size="small",
                on_click=text.overwrite,
                help="The flow as it is now stays in Versions.",
            )
        st.button("Discard my text", size="small", on_click=text.discard)
        return
    if held_up():
        st.markdown(":red[:material/error: **Not saved yet.**]")
        return
    saved = f":orange[:material/warning: **Saved, with {counted(len(problems), 'problem')}.**]"
    st.markdown(saved if problems else ":green[:material/check_circle: **Saved.**]", width="content")
    st.caption(
        "Click outside the text or press Ctrl+Enter to save. For remarks use `note:`, since # comments are not kept."
    )


def _gutter(text: str, problems: list[Problem]) -> str:
    count = text.count("\n") + 1
    lines = [problem.line or _named_line(problem.message) for problem in problems]
    faulty = {min(line, count) for line in lines if line}
    numbers = "\n".join(f"<b>{n}</b>" if n in faulty else str(n) for n in range(1, count + _SPARE_LINES))
    return f'<pre class="fl-gutter" aria-hidden="true">{numbers}</pre>'


def _named_line(message: str) -> int | None:
    return int(found[1]) if (found := re.match(r"Line (\d+)", message)) else None
