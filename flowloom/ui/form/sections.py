"""Lays out a class of settings: its fields, its inner objects and its lists of them."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any, get_args, get_origin

import streamlit as st
from pydantic import BaseModel

from builder.declarations import model_of
from builder.edits import AddBranch, MoveBranch, RemoveBranch
from builder.tree import Path
from flowloom.ui.form.bindings import bind, flush, refusal
from flowloom.ui.form.controls import control
from flowloom.ui.form.field import Field, Level
from flowloom.ui.form.target import Target
from flowloom.ui.session import errors_as_toasts
from flowloom.ui.texts import plain
from nodes_library.node import Node
from nodes_library.routing.router import Branch
from nodes_library.settings import Holds
from nodes_library.values import as_text

_OPEN_BRANCHES = 4
"""With more branches than this, only the selected one is open."""


def section(target: Target, path: Path, levels: tuple[Level, ...], leave_out: Collection[str] = ()) -> None:
    model, values = levels[-1]
    model.model_rebuild()
    declared = {info.alias or name: info for name, info in model.model_fields.items()}
    fields = [Field(target, (*path, name), info, levels) for name, info in declared.items() if name not in leave_out]
    fields = [field for field in fields if field.shown and not field.holds(Holds.STEPS)]
    for field in fields:
        if not field.hints.get("advanced"):
            _field(field)
    for name in values:
        if name not in declared and name not in leave_out:
            _button(f"Remove the unknown setting {plain(name)}", "delete", target, (*path, name), target.unset)
    # A node's own rare settings come before those that every step has.
    advanced = sorted((f for f in fields if f.hints.get("advanced")), key=lambda f: f.path[0] in Node.model_fields)
    if advanced:
        title = "Advanced" if not path else "More"
        more = st.expander(title, type="compact", key=target.key((*path, "advanced")), on_change="rerun")
        if more.open:
            with more, st.container(gap="xsmall"):
                for field in advanced:
                    _field(field)


def _field(field: Field) -> None:
    # A container each, so that what appears under one field does not rebuild the next while someone types in it.
    with st.container(gap="xsmall", key=field.target.key((*field.path, "field"))):
        _setting(field)


def _setting(field: Field) -> None:
    if model := model_of(field.kind):
        return _inner(field, model)
    if get_origin(field.kind) is list and (model := model_of(get_args(field.kind)[0])):
        return _entries(field, model)
    control(field)
    if why := refusal(field.target.key(field.path)):
        st.error(plain(why), icon=":material/error:")


def _inner(field: Field, model: type[BaseModel]) -> None:
    present = isinstance(field.value, dict)
    switch = bind(field.target.key(field.path), present, lambda on: field.save({} if on else None))
    st.toggle(field.title, help=field.info.description, **switch)
    if present:
        section(field.target, field.path, (*field.levels, (model, field.value)))


def _entries(field: Field, model: type[BaseModel]) -> None:
    entries = field.value if isinstance(field.value, list) else []
    target = field.target
    st.markdown(f"<small>{field.title}</small>", help=field.info.description, unsafe_allow_html=True)
    for index, entry in enumerate(entries):
        path = (*field.path, index)
        if model is Branch:
            _branch(field, index, entries)
            continue
        with st.container(border=True, gap="xsmall"):
            if isinstance(entry, dict):
                section(target, path, (*field.levels, (model, entry)))
            else:
                st.text(as_text(entry))
            _button("Remove", "delete", target, path, target.unset)
    if model is Branch:
        _button("Add a branch", "add", target, field.path, lambda _: target.apply(AddBranch(step=str(target.step))))
    else:
        _button("Add", "add", target, field.path, partial(_append, target, model))


def _append(target: Target, model: type[BaseModel], path: Path) -> None:
    entries: Any = target.data
    for key in path:
        entries = entries[key] if isinstance(key, int) else entries.get(key) or []
    fresh = {"name": f"{str(path[-1]).rstrip('s')}_{len(entries) + 1}"} if "name" in model.model_fields else {}
    target.set(path, [*entries, fresh])


def _branch(field: Field, index: int, branches: list[Any]) -> None:
    target, path, step = field.target, (*field.path, index), str(field.target.step)
    selected = target.editor.selected_branch
    fold = target.key((*path, f"open{selected}"))
    opened = target.folds.get(fold, index == selected or (selected is None and len(branches) <= _OPEN_BRANCHES))
    # Not an expander: that is rebuilt when its title changes, and would lose what is typed just after a new name.
    with st.container(border=True, gap="xsmall"):
        st.button(
            plain(as_text(branches[index].get("name"))) or "No name",
            f"fold-{fold}",
            icon=f":material/{'expand_more' if opened else 'chevron_right'}:",
            type="tertiary",
            size="small",
            width="stretch",
            on_click=target.folds.update,
            args=[{fold: not opened}],
        )
        if not opened:
            return
        section(target, path, (*field.levels, (Branch, branches[index])))
        with st.container(horizontal=True, gap="small"):
            for label, icon, to in (("Move left", "arrow_back", index - 1), ("Move right", "arrow_forward", index + 1)):
                if 0 <= to < len(branches):
                    move = MoveBranch(step=step, branch=index, to=to)
                    _button(label, icon, target, path, partial(_apply, target, move))
            if len(branches) > 1:
                _button(
                    "Remove", "delete", target, path, partial(_apply, target, RemoveBranch(step=step, branch=index))
                )


def _apply(target: Target, edit: Any, _: Path) -> None:
    target.apply(edit)


def _button(label: str, icon: str, target: Target, path: Path, act: Callable[[Path], None]) -> None:
    def pressed() -> None:
        flush()
        with errors_as_toasts():
            act(path)
        st.rerun()

    st.button(
        label, target.key((*path, icon)), icon=f":material/{icon}:", type="tertiary", size="small", on_click=pressed
    )
