"""The timeline: a bar for each step, so that what ran at once stands one above the other."""

import streamlit as st

from flowloom.debugging.stored import OpenRun
from flowloom.debugging.timeline import Bar, Span, bars
from flowloom.ui.runs.paging import paged
from flowloom.ui.runs.stepper import Stepper
from flowloom.ui.runs.words import STATUSES, shortcut
from flowloom.ui.texts import duration, plain, show_text

_LABEL_WIDTH = 220
_DEEPEST = 6


def timeline(opened: OpenRun, stepper: Stepper) -> None:
    rows = bars(opened)
    if not rows:
        show_text("No step has finished.", "fl-quiet fl-nothing")
        return
    chosen = stepper.entry
    at = next(number for number, row in enumerate(rows) if row.entry is chosen)
    page = paged(rows, f"timeline:{opened.run.id}:{at}", at)
    total = max(row.span[1] for row in rows) or 1e-3
    ticks = "".join(f"<span>{duration(total * n / 4) if n else 0}</span>" for n in range(5))
    st.html(f'<div class="fl-ticks fl-quiet" style="margin-left:{_LABEL_WIDTH}px">{ticks}</div>')
    for number, row in page:
        key = f"pick-{'on' if row.entry is chosen else 'off'}-{number}"
        with st.container(key=key, horizontal=True, wrap=False, vertical_alignment="center", gap=None):
            _, icon, colour = STATUSES[row.entry.status]
            if taken := shortcut(row.entry):
                icon, colour = taken[1], "violet"
            label = (
                "&emsp;" * min(row.depth, _DEEPEST)
                + f":{colour}[:material/{icon}:] {plain(opened.label(row.entry.key, 14))}"
            )
            st.button(
                label,
                f"bar:{number}",
                type="tertiary",
                width=_LABEL_WIDTH,
                on_click=stepper.go_to,
                args=[row.entry.key],
            )
            st.html(_track(row, total, holds=bool(opened.plan.by_id[row.entry.step].chains)))
    if any(row.calls for row in rows):
        keys = '<i class="fl-bar-model"></i>Model call <i class="fl-bar-tool"></i>Tool call'
        st.html(f'<div class="fl-legend fl-quiet">{keys}</div>')


def _track(row: Bar, total: float, *, holds: bool) -> str:
    def drawn(span: Span, style: str) -> str:
        return f'<i class="{style}" style="left:{span[0] / total:.2%};width:{(span[1] - span[0]) / total:.2%}"></i>'

    kind = "block" if holds else "model" if row.entry.model_calls else "tool" if "tool" in row.entry.detail else "step"
    shapes = [drawn(row.span, f"fl-bar-{'failed' if row.entry.status == 'failed' and not holds else kind}")]
    shapes += [drawn(span, "fl-bar-model" if call.model_calls else "fl-bar-tool") for call, span in row.calls]
    took = taken[0] if (taken := shortcut(row.entry)) else duration(row.span[1] - row.span[0])
    return f'<div class="fl-track"><div>{"".join(shapes)}</div><span class="fl-quiet">{took}</span></div>'
