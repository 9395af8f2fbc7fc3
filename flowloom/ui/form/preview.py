"""Shows under a template what it comes to with the values of the run on the canvas."""

from contextlib import suppress
from html import escape

import streamlit as st

from flowloom.debugging.preview import preview_template
from flowloom.ui.chat.state import chat_of
from flowloom.ui.form.field import Field
from flowloom.ui.session import studio
from nodes_library.errors import StepError

_LONGEST = 2_000


def show_preview(field: Field) -> None:
    editor, template = field.target.editor, field.value
    # The place is always there, so that the fields below are not rebuilt when a preview appears.
    place = st.empty()
    if not (isinstance(template, str) and ("{{" in template or "{%" in template)):
        return
    if run := chat_of(editor.flow.id).lit_run():
        # A template that cannot be filled in is among the step's problems already.
        with suppress(StepError):
            step, setting = str(field.target.step), str(field.path[0])
            if (filled := preview_template(studio(), run.id, editor.document, step, template, setting)) is not None:
                shown = escape(filled[:_LONGEST]) + "…" * (len(filled) > _LONGEST) or "(empty)"
                place.html(f'<div class="fl-text fl-preview" dir="auto"><b>With the last run</b> {shown}</div>')
