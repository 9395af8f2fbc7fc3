"""The chat's parts: its menu, its turns, and the box to type in."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from builder.header import Header
from builder.plan import Plan
from flowloom.documents import Files
from flowloom.editing import Editor
from flowloom.runner import Overloaded
from flowloom.runner.options import RunOptions
from flowloom.studio import USER_ERRORS
from flowloom.ui.chat.files import typed
from flowloom.ui.chat.inputs import inputs_form
from flowloom.ui.chat.state import PAGE, OpenChat, chat_of
from flowloom.ui.chat.turn import show_turn
from flowloom.ui.form.bindings import flush
from flowloom.ui.runs.pins import pins_of
from flowloom.ui.session import studio, wait_for
from flowloom.ui.texts import ago, plain, show_text
from storage.database import StorageError

_MOST_CHATS = 30


def _header(editor: Editor) -> Header:
    return Plan({**editor.document, "steps": []}).header


def chat_menu(editor: Editor) -> None:
    chat = chat_of(editor.flow.id)
    if st.button("New chat", "new-chat", icon=":material/add_comment:", type="tertiary", size="small"):
        chat.open()
        st.rerun()
    menu = st.popover("Chats", type="tertiary", size="small", key=f"chats:{chat.name}", on_change="rerun")
    if not menu.open:
        return
    with menu, st.container(gap="xxsmall", width=320):
        earlier = studio().history.chats.latest(chat.flow, _MOST_CHATS)
        if not earlier:
            st.caption("Your chats with this flow will be listed here.")
        for each in earlier:
            with st.container(horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall"):
                label = f"{plain(each.title) or 'Empty message'} :gray[· {ago(each.updated)}]"
                if st.button(label, f"samples-chat:{each.name}", type="tertiary", width="stretch"):
                    chat.open(each.name)
                    st.rerun()
                with st.popover(":material/delete:", type="tertiary", help="Delete this chat"):
                    if st.button("Delete this chat for good", f"delete-chat:{each.name}", type="primary"):
                        wait_for(studio().runs.delete_chat(chat.flow, each.name))
                        chat.open(None if each.name == chat.name else chat.name)
                        st.rerun()


def chat_body(editor: Editor) -> None:
    chat, header = chat_of(editor.flow.id), _header(editor)
    runs = chat.runs(chat.shown + 1)
    if not runs:
        _welcome(editor, chat, header)
    if len(runs) > chat.shown and st.button("Show earlier", type="tertiary", icon=":material/history:"):
        chat.shown += PAGE
        st.rerun(scope="fragment")
    shown = runs[: chat.shown]
    # A run that waits for a person stays in view however many messages follow it.
    older = (
        [run for run in studio().history.runs.waiting(chat.flow, chat.name) if run.started < shown[-1].started]
        if shown
        else []
    )
    for run in [*older, *reversed(shown)]:
        show_turn(chat, run, last=run is shown[0])
    if chat.refusal:
        st.error(plain(chat.refusal), icon=":material/error:")
    if chat.held:
        show_text(f"Still attached for your next message: {', '.join(name for _, name in chat.held)}", "fl-quiet")
        st.button("Remove", "drop-held", on_click=chat.held.clear, icon=":material/close:", size="small")


def _welcome(editor: Editor, chat: OpenChat, header: Header) -> None:
    if header.description:
        show_text(header.description.strip())
    if not editor.document.get("steps"):
        show_text("Drag a step from the left onto the canvas. Then send a message here and watch it run.", "fl-quiet")
    elif not header.samples:
        show_text("Send a message below, and watch it make its way through the flow.", "fl-quiet")
    if header.samples:
        show_text("Try one of these:", "fl-quiet")
        with st.container(key="samples", gap="xsmall"):
            for number, sample in enumerate(header.samples):
                send = partial(_send, chat, sample)
                st.button(plain(sample), f"sample:{number}", width="stretch", wrap=True, on_click=send)


def chat_box(editor: Editor, show_chat: Callable[[], None]) -> None:
    chat = chat_of(editor.flow.id)
    inputs_form(chat, _header(editor).inputs)

    # A box takes the same text back only once, so each refusal gets a new one.
    box = f"chat-box-{chat.refusals}"

    def submitted() -> None:
        show_chat()
        _send(chat, *typed(st.session_state[box]))

    asked = studio().runs.asking(chat.flow, chat.name)
    prompt = "Type your reply" if asked else "Message this flow"
    if chat.unsent is not None:
        st.session_state[box] = chat.unsent
    st.chat_input(prompt, key=box, on_submit=submitted, accept_file="multiple")
    chat.unsent = None


def _send(chat: OpenChat, message: str, uploads: Sequence[tuple[bytes, str]] = ()) -> None:
    flush()
    uploads = [*(held for held in chat.held if held not in uploads), *uploads]
    chat.lit, chat.refusal, chat.held = None, "", []
    try:
        options = RunOptions(origin="page", pins=pins_of(chat.flow), files=studio().part(Files).attach(uploads))
        wait_for(studio().runs.start(chat.flow, message, thread=chat.name, inputs=chat.inputs, options=options))
    except USER_ERRORS as error:
        chat.refusal = f"The message was not sent.\n{error}"
        chat.held = uploads if isinstance(error, StorageError | Overloaded) else []
        chat.unsent, chat.refusals = message, chat.refusals + 1
    st.rerun()
