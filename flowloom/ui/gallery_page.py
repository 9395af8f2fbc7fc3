"""The gallery: example flows, each with a sketch of its shape."""

from base64 import b64encode
from functools import cache

import streamlit as st

from builder.plan import Plan
from flowloom import gallery
from flowloom.gallery.sketch import sketch
from flowloom.ui import navigation
from flowloom.ui.session import studio
from flowloom.ui.texts import plain, show_text
from nodes_library.nodes.parallel import Parallel

_COLUMNS = 3


def gallery_page() -> None:
    st.title("Gallery", anchor=False)
    st.caption("Each example opens as a flow of your own, to chat with and change.")
    names = gallery.names()
    for start in range(0, len(names), _COLUMNS):
        for column, name in zip(st.columns(_COLUMNS), names[start : start + _COLUMNS], strict=False):
            with column:
                _card(name)


@cache
def _example(name: str) -> tuple[Plan, str]:
    plan = Plan(gallery.example(name) or {})
    return plan, b64encode(sketch(plan).encode()).decode()


def _needs_model(plan: Plan) -> bool:
    routers = (node.router for node in plan.nodes.values() if isinstance(node, Parallel) and node.router)
    return any(node.entry().kind == "model" for node in plan.nodes.values()) or any(r.by == "model" for r in routers)


def _card(name: str) -> None:
    plan, picture = _example(name)
    with st.container(border=True, height="stretch", gap="xsmall", key=f"example-{name}"):
        st.html(f'<div class="fl-shape"><img alt="Its shape" src="data:image/svg+xml;base64,{picture}"></div>')
        st.markdown(f"**{plain(plan.header.name)}** " + ("" if _needs_model(plan) else ":green-badge[No key needed]"))
        show_text(plan.header.description.strip(), "fl-quiet")
        st.space("stretch")
        if st.button("Open", f"open:{name}", width="stretch"):
            navigation.open_flow(studio().flows.create(gallery.example(name)).id)
