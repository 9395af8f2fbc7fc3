"""The editor: the canvas or another view of one flow, with the side panel beside it."""

import streamlit as st

from flowloom import gallery
from flowloom.editing import Editor
from flowloom.flows import NotFound
from flowloom.ui import navigation
from flowloom.ui.chat.state import chat_of
from flowloom.ui.compiled_view import compiled_view
from flowloom.ui.describe import describe_button
from flowloom.ui.flow_actions import download_buttons
from flowloom.ui.form.bindings import bind, flush
from flowloom.ui.form.target import Target
from flowloom.ui.runs.view import runs_view
from flowloom.ui.session import set_going, studio, toast_later
from flowloom.ui.share.dialog import share_button
from flowloom.ui.side_panel import side_panel
from flowloom.ui.test_sets.view import tests_view
from flowloom.ui.texts import plain
from flowloom.ui.versions_view import versions_view
from flowloom.ui.workbench import workbench
from flowloom.ui.yaml_view import yaml_view

_VIEWS = {
    "Runs": runs_view,
    "Tests": tests_view,
    "Versions": versions_view,
    "YAML": yaml_view,
    "Compiled graph": compiled_view,
}
"""What can stand in the canvas's place. Each takes the editor."""
_SECONDS_TO_DRAW = 1.5


def editor_page() -> None:
    flush()
    try:
        editor = _open()
    except NotFound as error:
        with st.container(key="page"):
            st.warning(plain(str(error)), icon=":material/search_off:")
            st.page_link(navigation.page("flows"), label="See my flows")
        return
    st.set_page_config(page_title=f"{editor.flow.name} · Flowloom")
    with st.container(key="editor", gap=None):
        with st.container(gap=None):
            view = _toolbar(editor)
            if view in _VIEWS:
                with st.container(key="view"):
                    _VIEWS[view](editor)
            else:
                workbench(editor, chat_of(editor.flow.id).events_url())
        side_panel(editor)
    if "warming" not in st.session_state:
        st.session_state["warming"] = set_going(studio().warm_up(after=_SECONDS_TO_DRAW))


def _open() -> Editor:
    """The editor of the flow in the address; without one, of the flow last worked on."""
    flows = studio().flows
    editors: dict[str, Editor] = st.session_state.setdefault("editors", {})
    if "flow" not in st.query_params:
        last = next((flow_id for flow_id in reversed(editors) if flows.store.revision(flow_id)), None)
        latest = next((each.id for each in flows.search(most=1)), None)
        st.query_params["flow"] = last or latest or flows.create(gallery.example(gallery.FIRST)).id
    flow_id = st.query_params["flow"]
    if editor := editors.get(flow_id):
        editor.refresh()
        del editors[flow_id]
    editors[flow_id] = editor or Editor(flows, flow_id)
    return editors[flow_id]


def _toolbar(editor: Editor) -> str:
    flow = editor.flow
    with st.container(key="toolbar", horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall"):
        target = Target(editor, None)
        name = bind(f"name:{flow.id}", flow.name, lambda text: target.set(("name",), text.strip() or flow.name))
        st.text_input("Flow name", label_visibility="collapsed", **name)
        views = ["Canvas", *_VIEWS]
        view = st.segmented_control(
            "View",
            views,
            default="Canvas",
            required=True,
            key=navigation.view_key(flow.id),
            label_visibility="collapsed",
            size="small",
        )
        describe_button(editor)
        share_button(editor)
        with st.popover("More", size="small"):
            st.caption("Every change is saved as you make it.")
            download_buttons(flow.id, flow.name)
            if st.button("Duplicate", icon=":material/content_copy:", width="stretch"):
                navigation.open_flow(studio().flows.duplicate(flow.id).id)
            if st.button("Delete", icon=":material/delete:", width="stretch"):
                studio().flows.delete(flow.id)
                toast_later(f"'{flow.name}' is in the bin.")
                st.switch_page(navigation.page("flows"))
    return view
