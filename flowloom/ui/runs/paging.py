"""Shows a long list of rows a page at a time."""

from collections.abc import Sequence
from typing import TypeVar

import streamlit as st

T = TypeVar("T")

_ROWS = 40


def paged(rows: Sequence[T], key: str, at: int = 0) -> list[tuple[int, T]]:
    """The chosen page's rows with their numbers. At first, it is the page that has row `at`."""
    start = 0
    if len(rows) > _ROWS:
        start = st.selectbox(
            "Rows",
            range(0, len(rows), _ROWS),
            at // _ROWS,
            lambda first: f"Rows {first + 1:,} to {min(first + _ROWS, len(rows)):,} of {len(rows):,}",
            key=f"rows:{key}:{len(rows)}",
            label_visibility="collapsed",
            width=260,
        )
    return list(enumerate(rows[start : start + _ROWS], start))
