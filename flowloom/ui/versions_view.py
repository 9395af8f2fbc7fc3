"""The Versions view: a flow's history, what changed in each version, and the way back to one."""

import streamlit as st

from builder.diff import Diff
from builder.keys import REMOVED
from builder.tree import Document
from flowloom.editing import Editor
from flowloom.ui.diff_view import show_diff
from flowloom.ui.session import errors_as_toasts, errors_shown, studio, toast_later
from flowloom.ui.texts import ago, counted, plain
from flowloom.versions import LONGEST_NAME, Version, Versions, digest_of

_PAGE = 40
_NOW = 0
"""Stands for the flow as it is, while that is not a version yet."""


def versions_view(editor: Editor) -> None:
    flow_id, versions = editor.flow.id, studio().part(Versions)
    listed = {version.number: version for version in versions.list(flow_id)}
    now = studio().flows.safe.without_keys(editor.document)
    digest = digest_of(editor.document)
    newest = next(iter(listed.values()), None)
    current = newest.number if newest and newest.digest == digest else _NOW
    numbers = list(dict.fromkeys([current, *listed]))

    def title(number: int) -> str:
        return "Now" if number == _NOW else listed[number].name or f"Version {number}"

    def document(number: int) -> Document:
        return now if number == current else versions.document(flow_id, number)

    with st.container(key="versions", gap=None), errors_shown():
        chosen = _history(flow_id, listed, numbers)
        with st.container(gap=None):
            with st.container(
                key="version-bar", horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall"
            ):
                others = [number for number in numbers if number != chosen]
                other = st.selectbox(
                    "Compare with",
                    others,
                    min(numbers.index(chosen), len(others) - 1) if others else None,
                    lambda number: f"Compared with: {title(number)}",
                    key=f"compare:{flow_id}:{chosen}:{numbers[:2]}",
                    label_visibility="collapsed",
                    placeholder="No other version yet",
                    disabled=not others,
                    width=280,
                )
                st.space("stretch")
                _name(flow_id, listed.get(chosen))
                st.button(
                    "Restore",
                    icon=":material/history:",
                    type="primary",
                    size="small",
                    disabled=chosen == current or listed[chosen].digest == digest,
                    on_click=_restore,
                    args=(editor, chosen, title(chosen)),
                )
                if editor.can_undo and st.session_state.get(f"restored:{flow_id}") == editor.flow.revision:
                    st.button("Undo", icon=":material/undo:", size="small", on_click=_undo, args=(editor,))
            later, earlier = sorted((chosen, chosen if other is None else other), key=numbers.index)
            nothing = (
                "These two are the same."
                if others
                else "A version is kept by itself whenever you come back after a pause. Name one to find it again."
            )
            heading = f"From {title(earlier)} to {title(later)}" if others else ""
            show_diff(Diff(document(earlier), document(later)), "version", nothing, heading)


def _history(flow_id: str, listed: dict[int, Version], numbers: list[int]) -> int:
    """The list of versions. Returns the chosen one."""
    choice, length = f"version:{flow_id}", f"versions-shown:{flow_id}"
    with st.container(key="version-list", gap="xxsmall"):
        named = any(version.name for version in listed.values()) and st.toggle("Only named ones")
        offered = [number for number in numbers if not named or number == numbers[0] or listed[number].name]
        chosen = st.session_state.get(choice) if st.session_state.get(choice) in offered else numbers[0]
        most = st.session_state.get(length, _PAGE)
        for number in offered[:most]:
            st.button(
                _label(listed.get(number), current=number == numbers[0]),
                key=f"version-{'chosen' if number == chosen else 'other'}-{number}",
                type="tertiary",
                width="stretch",
                wrap=True,
                on_click=st.session_state.update,
                args=({choice: number},),
            )
        if len(offered) > most:
            st.button("Show older", size="small", on_click=st.session_state.update, args=({length: most + _PAGE},))
    return int(chosen or _NOW)


def _label(version: Version | None, *, current: bool) -> str:
    if version is None:
        return "**Now**  \n:small[The flow as it is]"
    name = f":material/bookmark: **{plain(version.name)}**" if version.name else f"**Version {version.number}**"
    reason = f"  \n:small[{plain(version.reason)}]" if version.reason else ""
    return f"{name}{' · now' * current}  \n:small[{ago(version.saved)} · {counted(version.steps, 'step')}]{reason}"


def _name(flow_id: str, version: Version | None) -> None:
    number, name = (version.number, version.name) if version else (None, "")
    key = f"version-name:{flow_id}:{number}:{name}"

    def save() -> None:
        if (typed := st.session_state.get(key, name)) != name:
            with errors_as_toasts():
                studio().part(Versions).name(flow_id, number, typed)

    st.text_input(
        "Version name",
        name,
        LONGEST_NAME,
        key,
        on_change=save,
        placeholder="Name this version",
        icon=":material/bookmark:",
        label_visibility="collapsed",
        autocomplete="off",
        width=220,
    )


def _restore(editor: Editor, number: int, title: str) -> None:
    with errors_as_toasts():
        whole = studio().part(Versions).restore(editor, number)
        st.session_state.update({f"restored:{editor.flow.id}": editor.flow.revision, f"version:{editor.flow.id}": None})
        keyless = "" if whole else f" A key is missing: add it where it says {REMOVED}."
        toast_later(f"'{title}' is restored. What it replaced is kept as a version.{keyless}")


def _undo(editor: Editor) -> None:
    with errors_as_toasts():
        editor.undo()
