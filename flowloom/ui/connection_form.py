"""The dialog for adding or changing a connection."""

from typing import Literal

import streamlit as st
from pydantic import SecretStr

from flowloom.ui.session import errors_shown, studio, wait_for
from flowloom.ui.texts import plain
from nodes_library.connection import Connection
from nodes_library.errors import FlowloomError
from nodes_library.models.presets import OTHER, PRESETS

_KEPT = "Saved. Leave empty to keep it"


def connection_dialog(kind: Literal["model", "secret"], earlier: Connection | None = None) -> None:
    st.session_state.pop("suggested-models", None)
    title = "Change the connection" if earlier else "Connect a provider" if kind == "model" else "Add a secret"
    st.dialog(title)(_model_form if kind == "model" else _secret_form)(earlier)


def _model_form(earlier: Connection | None) -> None:
    choices = [*PRESETS, ""]
    start = choices.index(earlier.preset or "") if earlier else 0
    chosen = st.selectbox("Provider", choices, start, lambda name: PRESETS.get(name, OTHER).title)
    preset = PRESETS.get(chosen, OTHER)
    # The place is always there, so that the fields below do not show twice while a hint comes or goes.
    hint = st.empty()
    if preset.hint:
        hint.caption(plain(preset.hint))
    base_url = st.text_input("Address", earlier.base_url if earlier else preset.base_url, placeholder="https://…/v1")
    optional = "" if preset.needs_key else "Only if the server asks for one"
    key = st.text_input("Key", type="password", autocomplete="off", placeholder=_KEPT if earlier else optional)
    # The buttons are read before the model field is drawn, since Test fills its suggestions.
    fields, news, buttons = st.container(), st.container(), st.container(horizontal=True)
    tested = buttons.button("Test", icon=":material/network_check:")
    saved = buttons.button("Save", type="primary")
    with fields:
        model = st.text_input(
            "Model", earlier.model if earlier else "", key="model-name", placeholder="Press Test to see what it offers"
        )
        suggestions = st.container()
        name = st.text_input("Name", earlier.name if earlier else chosen or "my-server", disabled=bool(earlier))
        with st.expander("Prices, to see what runs cost", type="compact"), st.container(horizontal=True):
            prices = {
                field: st.number_input(label, 0.0, value=getattr(earlier, field, None), step=0.1, format="%g")
                for field, label in (("input_price", "A million tokens in"), ("output_price", "A million tokens out"))
            }
    typed = Connection(name=name, base_url=base_url, key=SecretStr(key), preset=chosen or None, model=model.strip())
    typed = typed.model_copy(update=prices)
    with news, errors_shown():
        if tested:
            with st.spinner("Asking the provider…"):
                st.success(
                    plain(
                        wait_for(
                            _test(
                                studio().connections.completed(typed),
                                st.session_state.setdefault("suggested-models", []),
                            )
                        )
                    ),
                    icon=":material/check_circle:",
                )
        if saved:
            if not typed.model:
                raise FlowloomError("Name the model to use. Test lists the ones that the provider offers.")
            _save(typed, earlier)
    if names := st.session_state.get("suggested-models"):
        suggestions.selectbox(
            "Offered models",
            names,
            None,
            key="model-offered-name",
            on_change=_take_suggestion,
            placeholder="Choose one",
        )


def _take_suggestion() -> None:
    st.session_state["model-name"] = st.session_state["model-offered-name"] or ""


async def _test(connection: Connection, suggestions: list[str]) -> str:
    models = studio().services.models
    suggestions[:] = await models.suggest(connection)
    if not connection.model and suggestions:
        return "The provider answers. Choose a model, and test again."
    return await models.test(connection)


def _secret_form(earlier: Connection | None) -> None:
    st.caption("HTTP steps and tools name the secret. It is sent only to addresses that start with the one below.")
    name = st.text_input("Name", earlier.name if earlier else "", disabled=bool(earlier))
    base_url = st.text_input("Address", earlier.base_url if earlier else "", placeholder="https://api.example.com")
    key = st.text_input("Secret", type="password", autocomplete="off", placeholder=_KEPT if earlier else "")
    about = "The header that carries it. If it goes in the address instead, write its name there, such as ?api_key."
    header = st.text_input("Header", earlier.header if earlier else "Authorization", help=about)
    if st.button("Save", type="primary"):
        with errors_shown():
            if not (key or earlier):
                raise FlowloomError("Type the secret.")
            typed = Connection(name=name, kind="secret", base_url=base_url, key=SecretStr(key), header=header.strip())
            _save(typed, earlier)


def _save(connection: Connection, earlier: Connection | None) -> None:
    connections = studio().connections
    if not earlier and any(each.name == connection.name.strip() for each in connections.saved()):
        raise FlowloomError(f"There is a connection named '{connection.name}' already. Choose another name.")
    connections.save(connection)
    st.rerun()
