"""The Tools page: the user's own tools, the built-in ones, and the sample shop."""

import shlex
from itertools import groupby

import streamlit as st

from flowloom.toolbox import Added
from flowloom.ui.session import errors_as_toasts, errors_shown, studio, toast_later, wait_for
from flowloom.ui.texts import counted, plain, show_text
from flowloom.ui.tool_forms import KINDS, tool_dialog
from flowloom.ui.tool_trial import trial_dialog
from nodes_library.plugins import installed_tools
from nodes_library.tools.shop.records import opened
from nodes_library.tools.tool import Tool

_MOST_LISTED = 30


def tools_page() -> None:
    st.title("Tools", anchor=False)
    st.caption("What an agent can use to look things up and get things done. A Tool step calls one with no model.")
    own, builtin, shop = st.tabs(["Your tools", "Built in", "Sample shop"], key="tools-tab", on_change="rerun")
    for tab, show in ((own, _own), (builtin, _builtin), (shop, _shop)):
        if tab.open:
            with tab:
                show()


def _own() -> None:
    for column, (name, kind) in zip(st.columns(len(KINDS), gap="xsmall", border=True), KINDS.items(), strict=True):
        with column.container(gap="xsmall", height="stretch", vertical_alignment="distribute"):
            with st.container(gap=None):
                st.markdown(f":violet[{kind.icon}] **{kind.title}**")
                show_text(kind.about, "fl-quiet")
            if st.button("Add", f"add-{name}", icon=":material/add:", size="small"):
                tool_dialog(name)
    everything = studio().toolbox.added()
    if not everything:
        st.caption("You have added none yet. Those that you add show here, and in every agent's list of tools.")
    for added in everything:
        with st.container(border=True, gap="xsmall", key=f"added-{added.name}"):
            _added(added)


def _added(added: Added) -> None:
    data, kind = added.data, KINDS.get(added.data.get("kind", ""))
    several = data.get("kind") in ("openapi", "mcp")
    source = data.get("url") or shlex.join(data.get("command", [])) or data.get("document_url")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        with st.container(gap=None):
            st.markdown(f"**{plain(added.name)}**" + (f" :violet-badge[{kind.icon} {kind.title}]" if kind else ""))
            show_text(data.get("description") or source or "From a pasted or uploaded document", "fl-quiet")
        if added.tools and not several:
            _try_button(added.tools[0])
        refreshed = source and st.button("Refresh", f"refresh:{added.name}", icon=":material/refresh:", size="small")
        if kind and st.button("Change", f"change:{added.name}", icon=":material/edit:", size="small"):
            tool_dialog(data["kind"], data)
        with st.popover("Remove", icon=":material/delete:", size="small", key=f"remove:{added.name}"):
            st.caption("Flows that use it will not run until it is added again.")
            st.button("Remove it", f"remove-now:{added.name}", type="primary", on_click=_remove, args=[added.name])
    if refreshed:
        with errors_shown(), st.spinner("Looking for its tools…"):
            added = wait_for(studio().toolbox.refresh(added.name, studio().services))
            toast_later(f"{added.name} has {counted(len(added.tools), 'tool')}.")
    if added.problem:
        st.warning(plain(added.problem), icon=":material/warning:")
    if several:
        _members(added)


def _members(added: Added) -> None:
    skipped, tools = added.data.get("skipped", []), added.tools
    label = counted(len(tools), "tool") + (f", and {len(skipped):,} left out" if skipped else "")
    with st.expander(label, expanded=len(tools) <= 5):
        if len(tools) > _MOST_LISTED:
            words = st.text_input("Find a tool", key=f"find:{added.name}", icon=":material/search:").casefold()
            tools = [tool for tool in tools if words in f"{tool.name} {tool.description}".casefold()]
        for tool in tools[:_MOST_LISTED]:
            _row(tool, added.name)
        if len(tools) > _MOST_LISTED:
            st.caption(f"And {len(tools) - _MOST_LISTED:,} more. Search to find them.")
        if skipped:
            show_text("\n".join(f"Left out: {reason}" for reason in skipped), "fl-quiet")


def _remove(name: str) -> None:
    with errors_as_toasts():
        wait_for(studio().toolbox.remove(name))


def _builtin() -> None:
    tools = list(installed_tools().values())
    groups = list(dict.fromkeys(tool.group for tool in tools))
    for group, members in groupby(sorted(tools, key=lambda tool: groups.index(tool.group)), lambda tool: tool.group):
        st.subheader(plain(group), anchor=False)
        listed = list(members)
        for start in range(0, len(listed), 3):
            for column, tool in zip(st.columns(3, gap="xsmall"), listed[start : start + 3], strict=False):
                with column.container(border=True, height="stretch", vertical_alignment="center"):
                    _row(tool)


def _row(tool: Tool, owner: str = "") -> None:
    with st.container(horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall"):
        with st.container(gap=None):
            st.markdown(f"**{plain(tool.name)}**")
            show_text(tool.description, "fl-quiet")
        _try_button(tool, owner)


def _try_button(tool: Tool, owner: str = "") -> None:
    if st.button("Try", f"try-{owner}{'-' * bool(owner)}{tool.name}", icon=":material/play_arrow:", size="small"):
        trial_dialog(tool)


def _shop() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            ":orange-badge[Sample data] The shop tools work on these made-up products and orders. "
            "Nothing is really sold, paid for or sent.",
            width="stretch",
        )
        st.button("Reset", icon=":material/restart_alt:", on_click=_reset, help="Put it back as it was at first.")
    with opened(studio().services.shop) as records:
        products, orders = records.all("product"), records.all("order")
    left, right = st.columns(2)
    left.subheader("Products", anchor=False)
    rows = [[one["name"], one["name_zh"], f"${one['price']:,.2f}", one["stock"]] for one in products]
    left.markdown(_table(["Product", "In Chinese", "Price", "In stock"], rows))
    right.subheader("Orders", anchor=False)
    rows = [
        [one["order_id"], f"{one['quantity']} × {one['product']}", f"${one['total']:,.2f}", one["status"]]
        for one in reversed(orders[-_MOST_LISTED:])
    ]
    right.markdown(_table(["Order", "Goods", "Total", "Status"], rows))
    if len(orders) > _MOST_LISTED:
        right.caption(f"The latest {_MOST_LISTED} of {len(orders):,}.")


def _table(headings: list[str], rows: list[list[object]]) -> str:
    # `st.table` would load pandas.
    lines = [headings, ["---"] * len(headings), *([plain(str(cell)) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _reset() -> None:
    with errors_as_toasts(), studio().services.shop.transaction() as records:
        records.clear()
        toast_later("The sample shop is as it was at first.")
