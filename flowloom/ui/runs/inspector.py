"""One step of one run: what it was given, what it asked of models and tools, and what came of it."""

import json
from typing import Any

import streamlit as st

from builder.engine.run import SUBFLOW
from flowloom.debugging.stored import OpenRun, Spent
from flowloom.ui.runs.words import entry_badge, heading, shortcut, show_exact, spending
from flowloom.ui.texts import duration, plain, show_text
from nodes_library.journal import Entry
from nodes_library.values import as_text
from storage.requests import messages_field

_MOST_PARTS = 20
_ROLES = {
    "system": "Instructions",
    "developer": "Instructions",
    "user": "User",
    "assistant": "Model",
    "tool": "Tool result",
}
_NOTES = {
    "why": "{}",
    "fell_back": "It used its fallback value. {}",
    "first_model_failed": "It asked its fallback model. {}",
    "tries": "It took {} tries.",
    "cut_off": "The answer was cut off at its length limit.",
    "outdated": "This was made with the step's earlier settings.",
    "said": "It said: {}",
    "printed": "It printed:\n{}",
}


def whole_run(opened: OpenRun) -> None:
    run = opened.run
    heading("Message")
    show_exact(run.message)
    if run.inputs:
        heading("Inputs")
        show_exact(opened.hide(run.inputs))
    if files := run.options.get("files"):
        show_text("Attached: " + ", ".join(str(file.get("name")) for file in files), "fl-quiet")
    if run.error:
        st.error(plain(run.error), icon=":material/error:")
    elif run.status == "done":
        heading("Answer")
        show_exact(opened.hide(run.output))
    show_text(f"Run {run.id}", "fl-quiet")


def step_heading(opened: OpenRun, entry: Entry) -> None:
    icon = opened.plan.nodes[opened.plan.by_id[entry.step]].entry().icon
    st.markdown(f"**:material/{icon}: {plain(entry.step)}** &nbsp;{entry_badge(entry)}")
    if not shortcut(entry):
        show_text(" · ".join([duration(entry.seconds), *spending(opened.spent(entry.key))]), "fl-quiet")


def step_details(opened: OpenRun, entry: Entry, where: str) -> None:
    """`where` keeps the widgets apart when the same step is shown twice."""
    _notes(entry)
    if entry.status == "done":
        heading("Output")
        show_exact(opened.hide(entry.output))
    if given := opened.hide(opened.given(entry.key)):
        heading("Input")
        show_exact(given["previous"] if list(given) == ["previous"] else given)
    work = [each for each in opened.trace.work(entry.key) if _title(each, entry)]
    if work:
        heading("What it did")
    key = f"{where}:{opened.run.id}:{entry.key}"
    shown = st.session_state.get(f"parts:{key}", _MOST_PARTS)
    for each in work[:shown]:
        part_key = f"part:{key}:{each.key}:{each.part}"
        box = st.expander(_title(each, entry), len(work) == 1, type="compact", key=part_key, on_change="rerun")
        if box.open:
            with box, st.container(gap="xsmall"):
                _part(opened, each, own=each is entry, key=part_key)
    if len(work) > shown:
        more = {f"parts:{key}": shown + _MOST_PARTS}
        st.button("Show more", f"more:{key}", type="tertiary", on_click=st.session_state.update, args=[more])


def _notes(entry: Entry) -> None:
    if error := entry.detail.get("error"):
        st.error(plain(error), icon=":material/error:")
    for name, words in _NOTES.items():
        if entry.detail.get(name):
            show_text(words.format(entry.detail[name]), "fl-route")


def _title(entry: Entry, step: Entry) -> str:
    """Nothing for a part that is only bookkeeping."""
    detail, inner = entry.detail, SUBFLOW in entry.key
    if entry.part == "route":
        icon, title = "alt_route", "Picked " + (", ".join(entry.output["picked"]) if entry.output else "nothing")
    elif isinstance(detail.get("request"), dict):
        icon, title = "auto_awesome", f"Asked {detail['request'].get('model', 'the model')}"
    elif "tool" in detail:
        icon, title = "build", f"Used {detail['tool']}"
    elif "request" in detail:
        icon, title = "language", "Sent a request"
    elif "question" in detail:
        icon, title = "front_hand", "Asked a person"
    elif inner and not entry.part:
        icon, title = "account_tree", "Ran"
    else:
        return ""
    failed = entry.status == "failed" or ("tool" in detail and entry.part and "error" in (entry.output or {}))
    facts = [entry.key.partition(SUBFLOW)[2].partition("/")[2]] * inner + ["failed"] * bool(failed)
    facts += [duration(entry.seconds)] if entry.seconds and entry is not step else []
    return f":material/{icon}: {plain(title)}" + "".join(f" · {plain(fact)}" for fact in facts)


def _part(opened: OpenRun, entry: Entry, *, own: bool, key: str) -> None:
    """`own` is for the step's own entry, whose outcome is shown already."""
    detail, output = opened.hide(entry.detail), opened.hide(entry.output)
    if not own:
        _notes(entry)
        if facts := spending(Spent.on([entry])):
            show_text(" · ".join(facts), "fl-quiet")
    if isinstance(detail.get("request"), str):
        _labelled("Request", f"{detail['request']}\nAnswered with status {detail['status']}")
    if isinstance(detail.get("request"), dict):
        _request(opened, entry, key)
    elif "tool" in detail:
        _labelled("Arguments", detail.get("arguments"))
    elif "question" in detail:
        _labelled("Question", detail["question"]["message"])
    if own or entry.status != "done":
        return
    if entry.part == "route":
        show_text(output["why"], "fl-route")
        _labelled("Given to the branches", output["picked"])
    elif "tool" in detail and entry.part:
        _labelled("Error" if "error" in output else "Result", output.get("error", output.get("result")))
    elif "request" in detail and isinstance(output, dict) and output.get("role") == "assistant":
        _labelled("Answer", _message_text(output))
    else:
        _labelled("Answer" if entry.part else "Output", output)


def _labelled(label: str, value: Any) -> None:
    show_text(label, "fl-role")
    show_exact(value)


def _message_text(message: dict[str, Any]) -> str:
    calls = (f"{call['function']['name']}({call['function']['arguments']})" for call in message.get("tool_calls", ()))
    content = message.get("content")
    pieces = (
        [piece.get("text", "(a picture)") for piece in content] if isinstance(content, list) else [as_text(content)]
    )
    return "\n".join(filter(None, [*pieces, *calls]))


def _request(opened: OpenRun, entry: Entry, key: str) -> None:
    if st.toggle("Exact request", key=f"exact:{key}"):
        st.code(json.dumps(opened.request(entry), ensure_ascii=False, indent=2), "json", wrap_lines=True)
        return
    if "earlier_messages" in entry.detail:
        show_text("All of the conversation so far, and then:", "fl-quiet")
    body = opened.own_request(entry)
    for message in body[messages_field(body)]:
        if "role" in message:
            _labelled(_ROLES.get(message["role"], message["role"]), _message_text(message))
        else:
            _labelled(str(message.get("type", "")).replace("_", " ").capitalize(), message)
