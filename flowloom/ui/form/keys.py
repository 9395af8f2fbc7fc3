"""Tells of a key that was typed into a step or into the flow's settings, and offers to move it to a secret."""

import streamlit as st

from builder.keys import REMOVED
from flowloom.editing import Editor
from flowloom.typed_keys import SelectedKeys
from flowloom.ui.form.bindings import flush
from flowloom.ui.session import errors_as_toasts, studio, toast_later
from flowloom.ui.texts import plain
from flowloom.versions import Versions

_BY_HAND = "Add it as a secret on the Connections page, and choose that under Secret in the HTTP step."
_PLACES: dict[str | int, str] = {"url": "the address", "default": "an input's default", "source": "the code"}


def key_notice(editor: Editor) -> None:
    keys = SelectedKeys(editor, studio().flows)
    if keys.typed:
        names = ", ".join(dict.fromkeys(_PLACES.get(each.path[-1], f"'{each.path[-1]}'") for each in keys.typed))
        cure = "A secret keeps it encrypted, outside the flow." if keys.movable else _BY_HAND
        about = f"There seems to be a key in {names}. Versions and downloads leave it out. {cure}"
        st.info(plain(about), icon=":material/key:")
        if keys.movable:
            st.button("Move it to a secret", icon=":material/lock:", size="small", on_click=_move, args=[editor])
    elif keys.missing:
        st.info(plain(f"A key was left out where it says {REMOVED}. {_BY_HAND}"), icon=":material/key_off:")


def _move(editor: Editor) -> None:
    flush()
    with errors_as_toasts():
        name = SelectedKeys(editor, studio().flows).move_to_secret(studio().connections)
        studio().part(Versions).take_keys_out(editor.flow.id)
        toast_later(f"The key is now the secret '{name}', on the Connections page.")
    st.rerun()
