"""The Connections page: chat models, the built-in one, and secrets for HTTP steps and tools."""

import streamlit as st

from flowloom.connections import BUILTIN, ENVIRONMENT
from flowloom.ui.connection_form import connection_dialog
from flowloom.ui.model_offer import builtin_offer
from flowloom.ui.session import errors_shown, studio, wait_for
from flowloom.ui.texts import plain, show_text
from nodes_library.connection import Connection


def connections_page() -> None:
    connections = studio().connections
    st.title("Connections", anchor=False)
    st.caption("Keys are stored encrypted on this computer, and each is only ever sent to its own address.")
    names = connections.model_names()
    saved = {each.name: each for each in connections.saved("model")}
    if _heading("Chat models", "Connect a provider"):
        connection_dialog("model")
    if not names:
        st.info("None yet. Flows without AI model or agent steps run without one.", icon=":material/info:")
    for name in names:
        _model(name, saved.get(name), default=name == names[0])
    st.subheader("The built-in model", anchor=False)
    with st.container(border=True):
        offer, other = st.columns(2, gap="large")
        source = other.text_input(
            "Another model in its place (optional)",
            connections.builtin_source() or "",
            placeholder="The path of a GGUF file, or owner/repo/file.gguf on Hugging Face",
        )
        with offer, st.container(gap="xsmall"):
            builtin_offer(source.strip() or None)
    if _heading("Secrets", "Add a secret"):
        connection_dialog("secret")
    if not (secrets := connections.saved("secret")):
        show_text(
            "For HTTP steps and tools. One named tavily, for https://api.tavily.com, makes web search use Tavily.",
            "fl-quiet",
        )
    for secret in secrets:
        with st.container(border=True, horizontal=True, vertical_alignment="center", gap="xsmall"):
            _about(secret.name, f"{secret.header} header for {secret.base_url}")
            _change_or_remove(secret.name, secret)


def _heading(title: str, action: str) -> bool:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(title, anchor=False)
        return st.button(action, icon=":material/add:")


def _about(name: str, about: str, badge: str = "") -> None:
    with st.container(gap=None):
        st.markdown(f"**{plain(name)}** {badge}")
        show_text(about, "fl-quiet")


def _model(name: str, saved: Connection | None, *, default: bool) -> None:
    application = studio()
    known = saved or (application.connections.environment if name == ENVIRONMENT else None)
    about = f"{known.model or 'No model named'} at {known.base_url}" if known else ""
    if name == BUILTIN:
        about = "Demo quality. " + application.builtin_model.status(application.connections.builtin_source()).text
    with st.container(border=True, gap="xsmall", key=f"connection-{name}"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            _about(
                name,
                about + " (from .env or the environment)" * (name == ENVIRONMENT),
                ":violet-badge[Default]" * default,
            )
            if not default:
                st.button(
                    "Make default",
                    f"default:{name}",
                    on_click=application.connections.make_default,
                    args=[name],
                    size="small",
                )
            tested = st.button("Test", f"test:{name}", icon=":material/network_check:", size="small")
            if name != ENVIRONMENT:
                _change_or_remove(name, saved)
        if tested:
            with errors_shown(), st.spinner("Asking the model…"):
                st.success(plain(wait_for(_test(name))), icon=":material/check_circle:")


async def _test(name: str) -> str:
    services = studio().services
    return await services.models.test(await services.connection(name))


def _change_or_remove(name: str, saved: Connection | None) -> None:
    if saved and st.button("Change", f"change:{name}", icon=":material/edit:", size="small"):
        connection_dialog(saved.kind, saved)
    with st.popover("Remove", icon=":material/delete:", size="small", key=f"remove:{name}"):
        st.caption("Flows that name it will fail until it is added again.")
        st.button("Remove it", f"remove-now:{name}", type="primary", on_click=studio().connections.delete, args=[name])
