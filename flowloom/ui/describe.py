"""The Describe dialog: say what the flow should do, look at what the model proposes, and accept or discard it."""

import asyncio
from dataclasses import dataclass, field
from html import escape

import streamlit as st

from builder.diff import Diff
from flowloom.describe.describer import LONGEST_REQUEST, Describer
from flowloom.describe.proposal import Progress, Proposal
from flowloom.editing import Editor
from flowloom.studio import USER_ERRORS
from flowloom.ui import navigation
from flowloom.ui.connection_form import connection_dialog
from flowloom.ui.diff_view import show_diff
from flowloom.ui.model_offer import builtin_offer
from flowloom.ui.session import studio, toast_later, wait_for
from flowloom.ui.texts import counted, plain, show_text

_CHANGE, _NEW = "Change this flow", "Start a new flow"
_HINTS = {
    _CHANGE: "For example: let me approve the answer before it is sent.",
    _NEW: "For example: answer questions about orders and refunds with two agents, and be polite about anything else.",
}


@dataclass
class _Request:
    """One flow's dialog. A request that was sent goes on while it is closed."""

    open: bool = False
    connecting: bool = False
    """The connection dialog stands in its place, since dialogs do not nest."""
    text: str = ""
    scope: str = _CHANGE
    task: "asyncio.Task[Proposal] | None" = None
    progress: Progress = field(default_factory=Progress)
    error: str = ""

    def close(self) -> None:
        self.open = False

    def drop(self) -> None:
        if self.task:
            wait_for(studio().part(Describer).cancel(self.task))
        self.task, self.error = None, ""


def describe_button(editor: Editor) -> None:
    request: _Request = st.session_state.setdefault(f"describe:{editor.flow.id}", _Request())
    about = "Say what the flow should do, and let a model build it."
    request.open |= st.button("Describe", icon=":material/auto_awesome:", size="small", help=about)
    if request.connecting and request.open:
        request.open = False
        connection_dialog("model")
        return
    if request.connecting:
        request.connecting, request.open = False, bool(studio().connections.model_names())
    if not request.open:
        return
    if (proposal := _finished(request)) is not None:
        st.dialog("The proposed flow", width="large", on_dismiss=request.close)(_review)(editor, request, proposal)
    else:
        st.dialog("Describe it", width="medium", on_dismiss=request.close)(_ask)(editor, request)


def _finished(request: _Request) -> Proposal | None:
    if task := request.task if request.task and request.task.done() else None:
        request.task = None
        try:
            proposal = task.result()
        except USER_ERRORS as error:
            request.error = str(error)
        else:
            request.task = task
            return proposal
    return None


def _ask(editor: Editor, request: _Request) -> None:
    if request.task:
        show_text(request.text, "fl-side")
        _working(request)
        return
    if not (models := studio().connections.model_names()):
        _offer_model(request)
        return
    with st.form("describe", border=False):
        scope, hint = _CHANGE, _HINTS[_NEW]
        if editor.document.get("steps"):
            scope = st.radio(
                "Scope", list(_HINTS), list(_HINTS).index(request.scope), horizontal=True, label_visibility="collapsed"
            )
            hint = _HINTS[_CHANGE]
        text = st.text_area("What should it do?", request.text, 140, LONGEST_REQUEST, placeholder=hint)
        if request.error:
            st.error(plain(request.error), icon=":material/error:")
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(
                f"Your words and this flow go to the connection '{plain(models[0])}'. Nothing changes until you accept."
            )
            sent = st.form_submit_button("Propose", type="primary", icon=":material/auto_awesome:")
    if sent:
        request.text, request.scope, request.error, request.progress = text, scope, "", Progress()
        base = editor.document if scope == _CHANGE else None
        request.task = wait_for(studio().part(Describer).start(text, base, request.progress))
        st.rerun()


def _offer_model(request: _Request) -> None:
    st.markdown("**A chat model writes the flow, and none is connected yet.**")
    if st.button("Connect a provider", type="primary", icon=":material/key:", width="stretch", key="describe-connect"):
        request.connecting = True
        st.rerun()
    st.caption("OpenAI, Anthropic, Gemini, DeepSeek, Ollama and others. This gives the best flows.")
    builtin_offer()


@st.fragment(run_every=0.4)
def _working(request: _Request) -> None:
    if not request.task or request.task.done():
        st.rerun()
    show_text(request.progress.doing, "fl-busy")
    written = "\n".join("".join(request.progress.pieces).splitlines()[-10:])
    st.html(f'<pre class="fl-writing">{escape(written[-2000:])}</pre>')
    if st.button("Stop", icon=":material/stop:", key="describe-stop"):
        request.drop()
        st.rerun()


def _review(editor: Editor, request: _Request, proposal: Proposal) -> None:
    name = proposal.document.get("name")
    diff = Diff(proposal.base or {"name": name}, proposal.document)
    show_diff(diff, "proposal", "The model left the flow as it is. Try other words.")
    with st.container(key="proposal-notes", gap="xxsmall"):
        _notes(request, proposal)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        repairs = f", after {counted(proposal.answers - 1, 'repair')}" * (proposal.answers > 1)
        tokens = f" · {counted(proposal.tokens, 'token')}" * bool(proposal.tokens)
        st.caption(plain(f"Written by {proposal.model}{repairs}{tokens}"))
        reword = st.button("Reword", icon=":material/edit:")
        discard = st.button("Discard")
        accept = st.button("Accept", type="primary", icon=":material/check:", disabled=not diff)
    if accept:
        _accept(editor, request, proposal)
    elif reword or discard:
        request.drop()
        request.open = reword
        st.rerun()


def _notes(request: _Request, proposal: Proposal) -> None:
    if request.error:
        st.error(plain(request.error), icon=":material/error:")
    new = " :orange-badge[new]" if proposal.base else ""
    calls = [f"**{plain(call.host)}**{new * call.new} ({plain(', '.join(call.steps))})" for call in proposal.calls]
    st.markdown(":material/public: " + (f"It would call {' · '.join(calls)}" if calls else "It would call no host."))
    if proposal.put_back:
        kept = plain(", ".join(proposal.put_back))
        st.markdown(f":material/extension: Unknown to this Flowloom, so left alone unless you name them: {kept}.")
    if proposal.problems:
        left = counted(len(proposal.problems), "problem")
        st.markdown(f":orange[:material/warning:] It has {left} to put right before it can run:")
    else:
        st.markdown(":green[:material/check_circle:] The check found no problems.")
    for problem in proposal.problems:
        show_text(str(problem), "fl-problem")


def _accept(editor: Editor, request: _Request, proposal: Proposal) -> None:
    try:
        flow_id = studio().part(Describer).accept(editor, proposal)
    except USER_ERRORS as error:
        request.error = f"{error} Nothing was changed. Choose Reword to ask again."
        st.rerun()
    del st.session_state[f"describe:{editor.flow.id}"]
    if flow_id != editor.flow.id:
        navigation.open_flow(flow_id)
    toast_later("The flow is changed. Undo takes it back.")
    st.rerun()
