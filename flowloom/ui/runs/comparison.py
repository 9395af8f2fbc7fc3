"""Two runs side by side, step by step, with the words that differ marked."""

import json
import re
from difflib import SequenceMatcher
from html import escape
from typing import Any

import streamlit as st

from builder.engine.shortcuts import BLOCKS
from flowloom.debugging.comparing import Pair, compare
from flowloom.debugging.stored import OpenRun, StoredRuns
from flowloom.ui.runs.paging import paged
from flowloom.ui.runs.words import STATUSES, clock, kind_of, shortcut, spending
from flowloom.ui.session import studio
from flowloom.ui.texts import counted, duration, show_text
from nodes_library.journal import Entry
from nodes_library.values import shorten

_MOST_OFFERED = 100
_MOST_MARKED = 1500
_LONGEST = 20_000
_VERDICTS = {"same": "Same", "differs": "Differs", "only_first": "Only in the other", "only_second": "Only in this run"}


def comparison(opened: OpenRun) -> None:
    run, stored = opened.run, studio().part(StoredRuns)
    parent = run.options.get("parent")
    offered = {parent: "The original of this run"} if parent and studio().history.runs.get(parent) else {}
    earlier = stored.lists.page(run.flow, _MOST_OFFERED, (run.started, run.id))
    for line in (*earlier, *stored.lists.page(run.flow, _MOST_OFFERED)):
        if line.id != run.id:
            about = f"{shorten(line.message, 50)} · {kind_of(line)} · {clock(line.started)} · {line.status}"
            offered.setdefault(line.id, about)
    if not offered:
        show_text(
            "There is no other run to compare with. Rerun from a step, or send another message.", "fl-quiet fl-nothing"
        )
        return
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        st.html('<div class="fl-count">Compare with</div>', width="content")
        other_id = st.selectbox(
            "Compare with",
            offered,
            format_func=offered.__getitem__,
            key=f"compare:{run.id}",
            label_visibility="collapsed",
        )
        only_different = st.toggle("Only differences", key="only-differences")
    other = stored.open(other_id)
    pairs = compare(other, opened)
    different = [pair for pair in pairs if pair.verdict != "same" or pair.settings]
    rows = [_row("Message", "", *_marked(other.run.message, run.message))]
    if run.inputs or other.run.inputs:
        rows.append(_row("Inputs", "", *_marked(other.hide(other.run.inputs), opened.hide(run.inputs))))
    shown = paged(different if only_different else pairs, f"compare:{run.id}:{other_id}")
    rows += [_pair(pair, other, opened) for _, pair in shown]
    sides = (("The other run", other), ("This run", opened))
    head = "".join(f"<th>{name}<small>{escape(_summary(each))}</small></th>" for name, each in sides)
    count = f"<th>{counted(len(pairs), 'step')}<small>{len(different):,} with a difference</small></th>"
    st.html(f'<table class="fl-compare"><thead><tr>{count}{head}</tr></thead><tbody>{"".join(rows)}</tbody></table>')


def _summary(opened: OpenRun) -> str:
    return " · ".join([STATUSES[opened.run.status][0], duration(opened.run.seconds), *spending(opened.spent())])


def _row(name: str, verdict: str, first: str, second: str) -> str:
    return f'<tr><th scope="row">{escape(name)}{verdict}</th><td>{first}</td><td>{second}</td></tr>'


def _pair(pair: Pair, first: OpenRun, second: OpenRun) -> str:
    one, other = first.hide(_outcome(first, pair.first)), second.hide(_outcome(second, pair.second))
    inside = pair.verdict == "differs" and pair.second and second.plan.by_id[pair.second.step].chains and one == other
    verdict = f'<small class="fl-{pair.verdict}">{"Differs inside" if inside else _VERDICTS[pair.verdict]}</small>'
    if pair.settings:
        verdict += f"<small>Changed: {escape(', '.join(pair.settings))}</small>"
    comparable = pair.first and pair.second and pair.first.status == pair.second.status
    texts = _marked(one, other) if comparable else (_marked(one, one)[0], _marked(other, other)[0])
    return _row(pair.label, verdict, _cell(first, pair.first, texts[0]), _cell(second, pair.second, texts[1]))


def _cell(opened: OpenRun, entry: Entry | None, html: str) -> str:
    failed = entry and entry.status == "failed"
    return (f'<div class="fl-failure">{html}</div>' if failed else html) + _facts(opened, entry)


def _outcome(opened: OpenRun, entry: Entry | None) -> Any:
    """A block's output only repeats those of its steps, so its row says which way it went."""
    if entry is None or entry.status != "done":
        return entry and entry.detail.get("error")
    if opened.plan.by_id[entry.step].type not in BLOCKS or entry.detail.keys() & {"changed", "fell_back", "ended"}:
        return entry.output
    if route := opened.trace.journal.get(entry.key, "route"):
        return f"Picked {', '.join(route.output['picked'])}"
    if "why" in entry.detail:
        return entry.detail["why"]
    return counted(len(entry.output), "item") if isinstance(entry.output, list) else "Ran every branch"


def _facts(opened: OpenRun, entry: Entry | None) -> str:
    if entry is None:
        return "<small>Did not run</small>"
    if taken := shortcut(entry):
        return f"<small>{taken[0]}</small>"
    facts = [STATUSES[entry.status][0]] * (entry.status != "done") + [duration(entry.seconds)]
    return f"<small>{escape(' · '.join([*facts, *spending(opened.spent(entry.key))[1:]]))}</small>"


def _words(value: Any) -> list[str]:
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False, indent=1)
    return re.findall(r"\w+\s*|\W\s*", text[:_LONGEST]) + ["…"] * (len(text) > _LONGEST)


def _marked(first: Any, second: Any) -> tuple[str, str]:
    one, other = _words(first), _words(second)
    changes = [("equal", 0, len(one), 0, len(other))]
    # Matching takes time in the square of the length.
    if one != other and max(len(one), len(other)) <= _MOST_MARKED:
        changes = [*SequenceMatcher(None, one, other).get_opcodes()]
    left = right = ""
    for kind, start, end, other_start, other_end in changes:
        old, new = escape("".join(one[start:end])), escape("".join(other[other_start:other_end]))
        left += old if kind == "equal" or not old else f"<del>{old}</del>"
        right += new if kind == "equal" or not new else f"<ins>{new}</ins>"
    return f'<div dir="auto">{left}</div>', f'<div dir="auto">{right}</div>'
