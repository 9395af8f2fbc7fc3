"""The table of tests as a grid to type in, where each change is saved as it is made."""

import secrets
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from builder.header import Header
from flowloom.test_sets.cases import Cases
from flowloom.test_sets.routers import Routers
from flowloom.test_sets.table import CHECKS, INPUTS, columns_of
from flowloom.ui.session import errors_as_toasts, studio, toast_later
from flowloom.ui.texts import plain
from storage.database import StorageError
from storage.test_sets import Cells

_TITLES = {
    "input": "Message",
    "branch": "Branch it takes",
    "contains": "Answer contains",
    "equals": "Answer equals",
    "criterion": "Judge's criterion",
}
_ABOUT = {
    "input": "The message to send.",
    "branch": "The branch that it should take. Join several with +.",
    "contains": "Text that the answer must have in it, in any letter case.",
    "equals": "The whole answer.",
    "criterion": "What a good answer does, in your words. A chat model judges it.",
}


@dataclass
class _Sheet:
    """The grid reports its edits against the rows that it began with, and loses its cursor if those change."""

    began: dict[int, Cells]
    layout: object
    saved: dict[int, Cells]
    added: list[int] = field(default_factory=list)
    key: str = field(default_factory=lambda: f"tests-grid-{secrets.token_hex(4)}")

    def save(self, flow_id: str) -> None:
        """Only what was edited here is written, so rows that came from elsewhere stay."""
        if not (edits := st.session_state.get(self.key)):
            return
        ids, rows = list(self.began), dict(self.began)
        for at, edit in edits["edited_rows"].items():
            rows[ids[int(at)]] = _cells(rows[ids[int(at)]] | edit)
        for at in edits["deleted_rows"]:
            del rows[ids[at]]
        typed = [_cells(row) for row in edits["added_rows"]]
        rows |= zip(self.added, typed, strict=False)
        changed = {case: cells for case, cells in rows.items() if cells != self.saved.get(case)}
        new, removed = typed[len(self.added) :], self.saved.keys() - rows.keys()
        if new or changed or removed:
            made = studio().part(Cases).change(flow_id, added=new, changed=changed, removed=removed)
            self.added = [*self.added[: len(typed)], *made]
            self.saved = rows | dict(zip(made, new, strict=True))


def _cells(row: dict[str, Any]) -> Cells:
    return {column: text.strip() for column, text in row.items() if isinstance(text, str) and text.strip()}


def save_typing(flow_id: str) -> None:
    key = f"tests-sheet:{flow_id}"
    if sheet := st.session_state.pop(key, None):
        # A grid whose edit is refused starts again from what is saved, unless the database is at fault.
        with errors_as_toasts():
            try:
                sheet.save(flow_id)
            except StorageError as error:
                toast_later(f"The table is not saved yet. {error}", ":material/error:")
            st.session_state[key] = sheet


def show_sheet(flow_id: str, rows: dict[int, Cells], flow: Header, routers: Routers) -> None:
    import pandas as pd

    offered = ["input", *(INPUTS + each.name for each in flow.inputs), *CHECKS[not routers.nodes :]]
    layout = (offered, routers.choices())
    sheet: _Sheet | None = st.session_state.get(f"tests-sheet:{flow_id}")
    if not sheet or sheet.key not in st.session_state or sheet.saved != rows or sheet.layout != layout:
        sheet = st.session_state[f"tests-sheet:{flow_id}"] = _Sheet(rows, layout, rows)
    began = list(sheet.began.values())
    columns = columns_of([dict.fromkeys(offered, ""), *began])
    settings: dict[str, Any] = {column: _column(column, began, routers) for column in columns}
    st.data_editor(
        pd.DataFrame(began, index=pd.RangeIndex(1, len(began) + 1), columns=columns, dtype="string"),
        key=sheet.key,
        on_change=save_typing,
        args=[flow_id],
        num_rows="dynamic",
        column_config={"_index": st.column_config.NumberColumn("Row", width=56, disabled=True), **settings},
        hide_index=False,
        placeholder="",
        height="stretch" if len(rows) > 12 else "content",
    )


def _column(column: str, rows: list[Cells], routers: Routers) -> Any:
    name = _TITLES.get(column) or column.removeprefix(INPUTS)
    about = _ABOUT.get(column) or f"The flow's input {plain(name)}. Empty for its default."
    if column == "branch" and len(routers.nodes) == 1 and not any(map(routers.picks_several, routers.nodes)):
        options = dict.fromkeys([*routers.choices(), *(cells["branch"] for cells in rows if "branch" in cells)])
        return st.column_config.SelectboxColumn(
            name, help="The branch that it should take.", width=130, options=options
        )
    return st.column_config.TextColumn(name, help=about, width=340 if column == "input" else 120)
