"""What to do when a flow needs a chat model and there is none: connect a provider, or use the built-in one."""

import threading
from collections.abc import Callable
from contextlib import suppress

import streamlit as st

from flowloom.studio import Studio
from flowloom.ui.connection_form import connection_dialog
from flowloom.ui.session import studio
from flowloom.ui.texts import plain
from nodes_library.errors import StepError

_fetching: list[threading.Thread] = []
"""The download belongs to the server, so it goes on when the page is closed."""


def model_offer(go_on: Callable[[], None]) -> None:
    """`go_on` continues the run once there is a model."""
    if studio().connections.model_names():
        if st.session_state.pop("model-offered", False) or st.button(
            "A model is connected now. Go on", type="primary", icon=":material/play_arrow:"
        ):
            go_on()
        return
    st.session_state["model-offered"] = True
    with st.container(border=True, gap="xsmall"):
        st.markdown("**This flow needs a chat model.**")
        if st.button("Connect a provider", type="primary", icon=":material/key:", width="stretch"):
            connection_dialog("model")
        st.caption("OpenAI, Anthropic, Gemini, DeepSeek, Ollama and others. This gives the best answers.")
        builtin_offer()


def builtin_offer(source: str | None = None) -> None:
    application = studio()
    if _busy():
        _progress()
        return
    if st.button("Use the built-in model", icon=":material/computer:", width="stretch"):
        _fetching[:] = [threading.Thread(target=_fetch, args=(application, source), daemon=True)]
        _fetching[0].start()
        st.rerun()
    status = application.builtin_model.status(source)
    if status.state == "failed":
        st.error(plain(status.text), icon=":material/error:")
    else:
        quality = "" if source else "Demo quality: it is small, and often wrong. "
        st.caption(f"{quality}No key, and nothing leaves this computer. {plain(status.text)}")


def _busy() -> bool:
    return any(thread.is_alive() for thread in _fetching)


def _fetch(application: Studio, source: str | None) -> None:
    # The model's status holds the failure, for the page to show.
    with suppress(StepError):
        application.builtin_model.prepare(source)
        application.connections.use_builtin(source)


@st.fragment(run_every=0.5)
def _progress() -> None:
    if not _busy():
        st.rerun()
    status = studio().builtin_model.status()
    st.progress(min(status.fraction or 0.0, 1.0), plain(status.text))
    st.button("Cancel", on_click=studio().builtin_model.stop, type="tertiary", size="small")
