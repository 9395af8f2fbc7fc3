"""The Settings tab: the form of the selected step, or of the flow when nothing is selected."""

from html import escape

import streamlit as st

from builder.header import Header
from builder.plan import Plan
from flowloom.editing import Editor
from flowloom.ui.form.keys import key_notice
from flowloom.ui.form.sections import section
from flowloom.ui.form.target import Target
from flowloom.ui.texts import plain, show_tree
from nodes_library.plugins import node_types
from nodes_library.settings import Holds

_MOST_NAMES = 24


def settings_panel(editor: Editor) -> None:
    target = st.session_state.get("form-target")
    if not target or target.editor is not editor or target.step != editor.selected:
        target = st.session_state["form-target"] = Target(editor, editor.selected)
    if target.step is None:
        _heading("schema", "This flow", "Click a step on the canvas for its own settings.", editor)
        section(target, (), ((Header, target.data),), leave_out=("flowloom", "name"))
    else:
        _step_form(target, target.step)


def _step_form(target: Target, step_id: str) -> None:
    plan = Plan(target.editor.document)
    place = plan.by_id[step_id]
    node_type = node_types().get(place.type)
    if node_type is None:
        _heading("help", "Unknown kind of step", "Its settings are kept as they are.", target.editor)
        show_tree(place.data)
        return
    entry = plan.nodes[place].entry() if place in plan.nodes else node_type.palette[0]
    _heading(entry.icon, entry.title, entry.about, target.editor)
    section(target, (), ((node_type, place.data),), leave_out=("type",))
    reader = place.round_end if place.type == "repeat" else place
    names = [name for name in reader.given_names if name not in ("inputs", "constants", "chat")]
    names += [f"inputs.{each.name}" for each in plan.header.inputs]
    names += [f"constants.{name}" for name in plan.header.constants]
    names += dict.fromkeys(f"chat.{each.data.get('name')}" for each in plan.places if each.type == "set")
    names += [each.id for each in plan.readable(reader)][-_MOST_NAMES:]
    python = any(Holds.PYTHON in info.metadata for info in node_type.model_fields.values())
    chips = " ".join(f"<code>{escape(_written(name, python))}</code>" for name in names)
    st.html(f'<div class="fl-names fl-quiet">This step can read: {chips}</div>')


def _written(name: str, python: bool) -> str:
    """A name as it is typed in Python, or in a template."""
    if not python:
        return f"{{{{ {name} }}}}"
    whole, _, part = name.partition(".")
    return f'{whole}["{part}"]' if part else whole


def _heading(icon: str, title: str, about: str, editor: Editor) -> None:
    st.markdown(f"**:material/{icon}: {plain(title)}**  \n:small[:gray[{plain(about)}]]")
    # One container whatever it holds, so that the fields below are not rebuilt while someone types in them.
    with st.container(gap="xsmall"):
        for problem in editor.problems:
            if problem.step == editor.selected:
                st.warning(plain(problem.message), icon=":material/warning:")
        key_notice(editor)
