"""The dialog that takes tests from a CSV or xlsx file."""

import streamlit as st

from builder.plan import Plan
from flowloom.test_sets.cases import Cases
from flowloom.test_sets.checks import BadCases, read_rows
from flowloom.test_sets.routers import Routers
from flowloom.test_sets.table import INPUTS, Table, columns_of, read_cases
from flowloom.ui.session import errors_shown, studio, toast_later
from flowloom.ui.texts import counted, plain, show_text

_ABOUT = "A CSV or xlsx file with a column **input**, and any of **branch**, **contains**, **equals**, **criterion**."


@st.dialog("Upload tests", width="medium")
def upload_dialog(flow_id: str, plan: Plan, existing: int) -> None:
    if not (file := st.file_uploader(_ABOUT)):
        return
    with errors_shown():
        table = read_cases(file.getvalue(), file.name, plan.header)
        rows = [cells for _, cells in table.rows]
        _preview(table, plan)
        with st.container(horizontal=True):
            add = st.button(f"Add {counted(len(rows), 'test')}", type="primary", width="stretch")
            replace = bool(existing) and st.button(f"Replace my {counted(existing, 'test')}", width="stretch")
        if add or replace:
            added = studio().part(Cases).take(flow_id, rows, replace=replace)
            known = f" The other {len(rows) - added:,} were there already." * (added < len(rows))
            toast_later(f"Added {counted(added, 'test')}.{known}")
            st.session_state[f"tests-tab:{flow_id}"] = "Messages"
            st.rerun()


def _preview(table: Table, plan: Plan) -> None:
    columns = ", ".join(column.removeprefix(INPUTS) for column in columns_of(cells for _, cells in table.rows))
    left_out = f" Left out: {', '.join(table.left_out)}." * bool(table.left_out)
    show_text(f"Columns: {columns}.{left_out}", "fl-quiet")
    try:
        read_rows(table.rows, plan.header, Routers(plan))
    except BadCases as error:
        st.warning(plain(f"{error}\nYou can add the tests now, and put this right before you run them."))
