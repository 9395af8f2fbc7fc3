"""How programs call a flow, and the keys that they do it with."""

import streamlit as st

from builder.plan import Plan
from flowloom.editing import Editor
from flowloom.server.doors import DOCS_PATH
from flowloom.sharing.keys import Keys
from flowloom.sharing.links import Links
from flowloom.sharing.public import public_document
from flowloom.sharing.snippets import Snippets
from flowloom.ui.session import studio
from flowloom.ui.texts import ago, plain, show_text
from storage.keys import StoredKey

_ONCE = "Copy it now: it is not shown again once you close this window."


def new_key_name(flow_id: str) -> str:
    """Where the key that was just made is held, until the dialog is closed."""
    return f"new-key:{flow_id}"


def _make_key(editor: Editor, name: str, *, only_this_flow: bool) -> None:
    flow = editor.flow
    made = studio().part(Keys).create(name.strip() or flow.name, flow.id if only_this_flow else None)
    st.session_state[new_key_name(flow.id)] = made
    st.rerun(scope="fragment")


def programs_section(editor: Editor, address: str) -> None:
    key = st.session_state.get(new_key_name(editor.flow.id))
    with st.container(horizontal=True, vertical_alignment="center"):
        if key:
            st.caption(f"These lines hold your new key. {_ONCE}", width="stretch")
        else:
            st.caption("Another program can run this flow with these lines. It needs a key.", width="stretch")
            if st.button("Make a key for this flow", icon=":material/key:", type="primary", size="small"):
                _make_key(editor, "", only_this_flow=True)
    header = Plan({**public_document(studio(), editor.document), "steps": []}).header
    snippets = Snippets(address, editor.flow.id, header, key)
    curl, python, openai, mcp = st.tabs(["curl", "Python", "OpenAI client", "MCP"])
    curl.code(snippets.curl(), language="bash", wrap_lines=True)
    python.code(snippets.python(), language="python", wrap_lines=True)
    openai.code(snippets.openai(), language="python", wrap_lines=True)
    openai.caption(f"In a chat app, enter `{address}/v1` as the OpenAI address. The flow is one of its models.")
    mcp.code(snippets.mcp(), language="json", wrap_lines=True)
    if studio().part(Links).of(editor.flow.id):
        mcp.caption("The version that you published last is offered as a tool.")
    else:
        mcp.info("Only published flows are offered as tools. Publish this one under Link first.")
    st.link_button("API reference", address + DOCS_PATH, icon=":material/menu_book:", type="tertiary", size="small")


def keys_section(editor: Editor) -> None:
    with st.form("new-key", clear_on_submit=True, border=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input("What is the key for?", placeholder="Our web site", max_chars=80)
            reach = st.selectbox("It reaches", ["Only this flow", "All flows"], width=170)
            if st.form_submit_button("Make a key", icon=":material/key:", type="primary"):
                _make_key(editor, name, only_this_flow=reach != "All flows")
        st.caption("A key to one flow can only run it. A key to all flows can also read, change and publish them.")
    if made := st.session_state.get(new_key_name(editor.flow.id)):
        with st.container(gap="xxsmall", key="new-key-shown"):
            st.code(made, language=None)
            st.caption(_ONCE)
    keys = studio().part(Keys)
    if not (listed := keys.all()):
        show_text("No keys yet. A program needs one to call your flows; a link does not.", "fl-quiet")
    for key in listed:
        with st.container(border=True, horizontal=True, vertical_alignment="center", key=f"api-key-{key.id}"):
            with st.container(gap=None):
                st.markdown(f"**{plain(key.name)}**")
                show_text(_about(key, editor), "fl-quiet")
            with st.popover("Revoke", size="small"):
                st.caption("Programs that use this key stop working at once.")
                if st.button("Revoke this key", f"revoke-key:{key.id}", type="primary"):
                    keys.revoke(key.id)
                    if made and made.endswith(key.ending):
                        del st.session_state[new_key_name(editor.flow.id)]
                    st.rerun(scope="fragment")


def _about(key: StoredKey, editor: Editor) -> str:
    if key.flow in (None, editor.flow.id):
        reach = "Only this flow" if key.flow else "All flows"
    else:
        other = studio().flows.store.get(key.flow)
        reach = f"Only “{other.name}”" if other else "Only a flow in the bin"
    return (
        f"…{key.ending} · {reach} · made {ago(key.created)} · {f'used {ago(key.used)}' if key.used else 'never used'}"
    )
