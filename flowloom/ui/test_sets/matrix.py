"""Draws each router's confusion matrix."""

from collections import Counter
from html import escape

import streamlit as st

from flowloom.test_sets.report import Matrix, percent
from flowloom.ui.texts import show_text
from nodes_library.values import shorten

_MOST_LABELS = 24
_MOST_FLAT = 7
"""With more columns, their names stand upright."""


def show_matrices(matrices: list[Matrix]) -> None:
    for matrix in matrices:
        show_text(f"{matrix.router}: {matrix.right:,} of {matrix.counts.total():,} went the right way", "fl-heading")
        rows, columns = matrix.axes(_MOST_LABELS)
        if len(columns) < len(matrix.labels):
            shown = f"These are the {len(columns)} most mixed up of {len(matrix.labels):,}."
            show_text(f"{shown} The downloaded results have every row.", "fl-quiet")
        st.html(_table(matrix, rows, columns))


def _table(matrix: Matrix, rows: list[str], columns: list[str]) -> str:
    totals: Counter[str] = Counter()
    for (expected, _), count in matrix.counts.items():
        totals[expected] += count

    def cell(row: str, column: str) -> str:
        if not (count := matrix.counts[row, column]):
            return "<td></td>"
        kind, strength = "fl-right" if row == column else "fl-wrong", 0.2 + 0.35 * count / totals[row]
        about = escape(f"Expected {row}, went to {column}")
        return f'<td class="{kind}" style="--strength:{strength:.0%}" title="{about}">{count:,}</td>'

    head = "".join(f'<th scope="col"><span>{escape(shorten(column, 28))}</span></th>' for column in columns)
    body = "".join(
        f'<tr><th scope="row">{escape(shorten(row, 32))}</th>{"".join(cell(row, column) for column in columns)}'
        f'<td class="fl-quiet">{percent(matrix.counts[row, row], totals[row])}</td></tr>'
        for row in rows
    )
    corner, last = '<td class="fl-quiet">Expected ↓ · Went to →</td>', '<th scope="col" class="fl-quiet">Right</th>'
    style = "fl-matrix" + " fl-dense" * (len(columns) > _MOST_FLAT)
    return (
        f'<div class="{style}"><table><thead><tr>{corner}{head}{last}</tr></thead><tbody>{body}</tbody></table></div>'
    )
