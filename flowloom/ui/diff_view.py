"""Shows a diff: the flow with its changed steps marked, and beside it the changes in words."""

import re
from collections import Counter
from difflib import SequenceMatcher
from html import escape

import streamlit as st

from builder.diff import Diff, SettingChange, StepChange
from flowloom.canvas.component import show_flow
from flowloom.versions import digest_of

_MOST_STEPS = 100
_MOST_WORDS = 1500
"""Longer texts are shown whole, since comparing word by word grows with the square of their length."""
_LONGEST_SHOWN = 4000
_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+|\s+|.")


def show_diff(diff: Diff, key: str, nothing: str, heading: str = "") -> None:
    """`nothing` is what to say when there is no difference."""
    with st.container(key=f"diff-{key}", gap=None):
        with st.container(key=f"drawn-{key}"):
            framing = f"{key}-{digest_of(diff.document)}"
            selected = show_flow(diff.document, key=framing, marks=diff.marks, height="var(--flowloom-work-height)")
        show_changes(diff, nothing, heading, selected)


def show_changes(diff: Diff, nothing: str, heading: str = "", selected: str | None = None) -> None:
    """With one of the changed steps `selected`, only that one's changes are listed."""
    only = [change for change in diff.steps if change.step == selected]
    counts = Counter(change.mark for change in diff.steps)
    totals = "".join(f'<span class="fl-mark fl-{mark}">{count:,} {mark}</span>' for mark, count in counts.items())
    parts = [f"<header>{totals}</header>"] if counts else []
    if diff.settings and not only:
        parts.append(f"<section><h6>The flow's settings</h6>{''.join(map(_setting, diff.settings))}</section>")
    parts += map(_step, only or diff.steps[:_MOST_STEPS])
    if not only and len(diff.steps) > _MOST_STEPS:
        parts.append(f'<p class="fl-quiet">And {len(diff.steps) - _MOST_STEPS:,} more. Click one on the canvas.</p>')
    body = (f"<h5>{escape(heading)}</h5>" if heading else "") + (
        "".join(parts) or f'<p class="fl-quiet">{escape(nothing)}</p>'
    )
    st.html(f'<div class="fl-changes" role="region" aria-label="Changes" tabindex="0">{body}</div>')


def _step(change: StepChange) -> str:
    notes = [f"Renamed from '{change.renamed_from}'"] * bool(change.renamed_from)
    notes += [f"Moved {change.moved}"] * bool(change.moved)
    whole = change.mark in ("added", "removed")
    return (
        f'<section><h6>{escape(change.step)} <span class="fl-mark fl-{change.mark}">{change.mark}</span></h6>'
        + "".join(f"<p>{escape(note)}</p>" for note in notes)
        + "".join(_setting(setting, marked=not whole) for setting in change.settings)
        + "</section>"
    )


def _setting(change: SettingChange, *, marked: bool = True) -> str:
    words = _compared(change.before, change.after) if marked else _cut(change.before or change.after)
    return f'<dl><dt>{escape(change.title)}</dt><dd dir="auto">{words}</dd></dl>'


def _compared(before: str, after: str) -> str:
    old, new = _WORD.findall(before), _WORD.findall(after)
    start = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    ends = zip(reversed(old[start:]), reversed(new[start:]), strict=False)
    end = next((n for n, (a, b) in enumerate(ends) if a != b), min(len(old), len(new)) - start)
    head, tail = "".join(old[:start]), "".join(old[len(old) - end :])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    middle = _swapped("".join(old), "".join(new))
    if len(old) + len(new) <= _MOST_WORDS and (matcher := SequenceMatcher(str.isspace, old, new)).ratio() > 0.6:
        spans = [(tag, "".join(old[a:b]), "".join(new[c:d])) for tag, a, b, c, d in matcher.get_opcodes()]
        middle = "".join(escape(was) if tag == "equal" else _swapped(was, now) for tag, was, now in spans)
    return escape("…" * (len(head) > 160) + head[-160:]) + middle + escape(tail[:160] + "…" * (len(tail) > 160))


def _swapped(before: str, after: str) -> str:
    return "".join(f"<{tag}>{_cut(text)}</{tag}>" for tag, text in (("del", before), ("ins", after)) if text)


def _cut(text: str) -> str:
    more = len(text) - _LONGEST_SHOWN
    return escape(text if more <= 0 else f"{text[:_LONGEST_SHOWN]}… (and {more:,} more characters)")
