"""A flow's links in the Share dialog."""

from html import escape
from typing import Any
from urllib.parse import urlsplit

import streamlit as st

from flowloom.editing import Editor
from flowloom.server.guard import is_loopback
from flowloom.sharing.links import Link, Links, Rules
from flowloom.ui.session import errors_shown, studio
from flowloom.ui.texts import ago, counted


def links_section(editor: Editor, address: str) -> None:
    links = studio().part(Links)
    published = links.of(editor.flow.id)
    if published:
        for link in published:
            with st.container(border=True, gap="xsmall", key=f"link-{link.id}"), errors_shown():
                _link(links, link, address + link.path, editor.flow.name)
        if is_loopback(urlsplit(address).hostname or ""):
            st.caption(
                "This address works only on this computer. For others to reach it, set `FLOWLOOM_PASSWORD` and start "
                "Flowloom with `--host 0.0.0.0`."
            )
        if st.button("Publish another link", icon=":material/add_link:", type="tertiary", size="small"):
            _publish(links, editor, Rules())
        return
    st.write("Anyone with the link can chat with this flow as it is now. Later edits stay private until you update it.")
    rules = _rules_form(f"new:{editor.flow.id}", Rules())
    if st.button("Publish", icon=":material/link:", type="primary"):
        _publish(links, editor, rules)


def _publish(links: Links, editor: Editor, rules: Rules) -> None:
    if editor.problems:
        problems = counted(len(editor.problems), "problem")
        st.error(f"Put right the flow's {problems} first: see the canvas.", icon=":material/error:")
        return
    links.publish(editor.flow.id, rules)
    st.rerun(scope="fragment")


def _link(links: Links, link: Link, url: str, name: str) -> None:
    st.code(url, language=None)
    messages, model_calls = links.store.used(link.id)
    latest = links.is_latest(link)
    st.caption(
        f"{':green-badge[Up to date]' if latest else ':orange-badge[An earlier version]'} "
        f"Published {ago(link.published)}. In the last 24 hours: {counted(messages, 'message')}, "
        f"{model_calls:,} of {link.rules.model_calls_per_day:,} model calls."
    )
    with st.container(horizontal=True, gap="xsmall"):
        st.link_button("Open", url, icon=":material/open_in_new:", size="small")
        update = not latest and st.button("Update to this version", f"update:{link.id}", type="primary", size="small")
        st.space("stretch")
        with st.popover("Revoke", icon=":material/link_off:", size="small"):
            st.caption("The address stops working at once, and cannot be brought back.")
            revoke = st.button("Revoke this link", f"revoke:{link.id}", type="primary")
    with st.expander("What visitors may see and use", type="compact"):
        changed = _rules_form(f"{link.id}:{link.rules.model_dump_json()}", link.rules)
    with st.expander("Put it on your own site", type="compact"):
        frame = f'<iframe src="{url}" title="{escape(name)}" width="400" height="600" style="border: 0"></iframe>'
        st.code(frame, language="html", wrap_lines=True)
    if revoke:
        links.revoke(link.id)
    elif update:
        links.update(link.id)
    elif changed != link.rules:
        links.set_rules(link.id, changed)
    else:
        return
    st.rerun(scope="fragment")


def _rules_form(key: str, rules: Rules) -> Rules:
    schema, values = Rules.model_json_schema()["properties"], rules.model_dump()

    def look(name: str) -> dict[str, Any]:
        about = schema[name]
        return {"label": about["title"], "help": about["description"], "value": values[name], "key": f"{name}:{key}"}

    with st.container(gap="xsmall"):
        chosen: dict[str, Any] = {name: st.toggle(**look(name)) for name in schema if schema[name]["type"] == "boolean"}
        numbers = [name for name in schema if name not in chosen]
        for name, column in zip(numbers, st.columns(len(numbers)), strict=True):
            bounds = {"min_value": schema[name]["minimum"], "max_value": schema[name]["maximum"]}
            chosen[name] = column.number_input(**look(name), **bounds)
    return Rules(**chosen)
