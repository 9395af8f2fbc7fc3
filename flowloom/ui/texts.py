"""Shows what people and models wrote, without letting it act as Streamlit's Markdown or as HTML."""

import json
import re
import time
from html import escape
from typing import Any

import streamlit as st

from flowloom.prose import prose_html
from nodes_library.values import shorten

_LONGEST_SHOWN = 100_000
_LONGEST_ROW = 120


def plain(text: str) -> str:
    """Text for a label, caption or alert, all of which Streamlit reads as Markdown."""
    # Streamlit swaps :smile: and -> after it has read the escapes; a word joiner in between stops that.
    joined = re.sub(r"(?<=:)(?=[\w+/-]+:)|(?<=[-<>~])(?=[->=])", "\N{WORD JOINER}", text)
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", joined).replace("\n", "  \n")


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}… ({len(text):,} characters in all)"


def show_text(text: str, style: str = "") -> None:
    st.html(f'<div class="fl-text {style}" dir="auto">{escape(_cut(text))}</div>')


def show_markdown(text: str, style: str = "") -> None:
    """Markdown with no HTML and no images. Dollar signs and colons are only text."""
    st.html(f'<div class="fl-prose {style}" dir="auto">{prose_html(_cut(text))}</div>')


def show_value(value: Any, style: str = "") -> None:
    if isinstance(value, dict | list) and value:
        show_tree(value, style)
    else:
        show_markdown(value if isinstance(value, str) else json.dumps(value), style)


def show_tree(value: dict[str, Any] | list[Any], style: str = "") -> None:
    """An object or list as a tree that folds."""
    budget = [_LONGEST_SHOWN * 3]

    def rows(holder: dict[str, Any] | list[Any], level: int) -> str:
        pairs = holder.items() if isinstance(holder, dict) else enumerate(holder, 1)
        html = []
        for count, (key, item) in enumerate(pairs):
            if budget[0] < 0 or level > 30:
                html.append(f"<div><i>and {len(holder) - count:,} more</i></div>")
                break
            name = f"<b>{escape(str(key))}</b>"
            if isinstance(item, dict | list) and item:
                size = f"{len(item):,} {'field' if isinstance(item, dict) else 'item'}{'s' * (len(item) > 1)}"
                opened = " open" * (level == 0)
                html.append(
                    f"<details{opened}><summary>{name} <i>{size}</i></summary>{rows(item, level + 1)}</details>"
                )
                continue
            text = "" if item in (None, [], {}) else _cut(item) if isinstance(item, str) else json.dumps(item)
            budget[0] -= len(text) + 50
            if len(text) > _LONGEST_ROW or "\n" in text:
                start = f"<summary>{name} <span>{escape(shorten(text, _LONGEST_ROW))}</span></summary>"
                html.append(f'<details class="fl-long">{start}<div><span>{escape(text)}</span></div></details>')
            else:
                html.append(f"<div>{name} <span>{escape(text) or '<i>empty</i>'}</span></div>")
        return "".join(html)

    st.html(f'<div class="fl-tree {style}" dir="auto">{rows(value, 0)}</div>')


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"


def duration(seconds: float) -> str:
    return f"{max(1, round(seconds * 1000))} ms" if seconds < 0.9995 else f"{seconds:.1f} s"


def ago(moment: float) -> str:
    passed = time.time() - moment
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if passed >= length:
            return f"{counted(int(passed // length), unit)} ago"
    return "just now"
