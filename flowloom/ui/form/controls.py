"""The widget for each kind of single setting."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any, get_origin

import streamlit as st

from builder.flow_file import read_data, write_yaml
from flowloom import gallery
from flowloom.ui.form.bindings import bind
from flowloom.ui.form.field import Field
from flowloom.ui.form.preview import show_preview
from flowloom.ui.session import studio
from flowloom.ui.texts import plain
from nodes_library.settings import Holds
from nodes_library.values import as_number, as_text

_MOST_SEGMENTS = 3
_MOST_FLOWS = 500
_MOST_DIGITS = 15


def control(field: Field) -> None:
    kind = field.kind
    if widget := _BY_WIDGET.get(field.hints.get("widget", "")):
        widget(field)
    elif field.choices:
        _choice(field)
    elif kind is bool:
        st.toggle(**field.bound(field.value is True))
    elif kind in (int, float):
        _number(field)
    elif field.holds(Holds.PYTHON):
        _text(field)
    elif kind is str:
        _line(field)
    else:
        _data(field)
    if field.holds(Holds.LIQUID) and field.target.step:
        show_preview(field)


def _reader(earlier: Any, only_text: bool) -> Callable[[str], Any]:
    """What is typed is text, unless it replaces a number, list or object and reads as one too."""

    def read(typed: str) -> Any:
        if not only_text and not isinstance(earlier, str | None):
            with suppress(ValueError, RecursionError):
                return json.loads(typed)
        return typed

    return read


def _line(field: Field) -> None:
    if "\n" in as_text(field.value):
        return _text(field)
    read = _reader(field.value, field.kind is str)
    st.text_input(
        **field.bound(
            as_text(field.value),
            lambda typed: read(typed) if typed or field.default is not None or field.info.is_required() else None,
        )
    )


def _text(field: Field) -> None:
    with st.container(key=f"code-{field.target.key(field.path)}" if field.holds(Holds.PYTHON) else None):
        st.text_area(**field.bound(as_text(field.value), _reader(field.value, field.kind is str)), height="content")


def _lines(field: Field) -> None:
    entries = field.value if isinstance(field.value, list) else [field.value]
    shown = "\n".join(" ".join(as_text(entry).splitlines()) for entry in entries)
    lines = field.bound(shown, lambda typed: [line.strip() for line in typed.splitlines() if line.strip()])
    st.text_area(**lines, height="content")


def _data(field: Field) -> None:
    shown = "" if field.value in (None, {}, []) else write_yaml(field.value).removesuffix("...\n").rstrip("\n")
    example = "name: value" if get_origin(field.kind) is dict else 'name: "{{ input }}"'
    with st.container(key=f"code-{field.target.key(field.path)}"):
        st.text_area(**field.bound(shown, read_data), height="content", placeholder=example)


def _number(field: Field) -> None:
    # As text, so that it can be emptied, and so that a wrong value from a file shows. The node's rules judge it.
    st.text_input(**field.bound(as_text(field.value), _as_number), placeholder="Not set")


def _as_number(typed: str) -> Any:
    number = as_number(typed)
    if number is None or abs(number.adjusted()) > _MOST_DIGITS:
        return typed.strip() or None
    return int(number) if number == number.to_integral_value() else float(number)


def _choice(field: Field) -> None:
    labels = field.hints.get("labels", {})

    def label(choice: Any) -> str:
        word = str(choice).replace("_", " ")
        return str(labels.get(choice) or (word if word.isupper() else word.capitalize()))

    bound = field.bound(field.value if field.value in field.choices else None)
    if len(field.choices) <= _MOST_SEGMENTS:
        look: dict[str, Any] = {"default": bound.pop("value"), "required": True, "size": "small"}
        st.segmented_control(options=field.choices, format_func=label, **look, **bound)
    else:
        _select(list(field.choices), label, bound)


def _select(options: list[Any], label: Callable[[Any], str], bound: dict[str, Any]) -> None:
    value = bound.pop("value")
    st.selectbox(options=options, index=options.index(value) if value in options else None, format_func=label, **bound)


def _pick(field: Field, options: dict[str, str], empty: str) -> None:
    """One of what is saved or installed. A name that is not among them stays on offer, so that it is not lost."""
    value = as_text(field.value)
    options = ({} if value and field.info.is_required() else {"": empty}) | options
    options.setdefault(value, value)
    _select(list(options), lambda name: options.get(name, name), field.bound(value, lambda name: name or None))


def _connection(field: Field) -> None:
    _pick(field, {name: name for name in studio().connections.model_names()}, "The default one")


def _secret(field: Field) -> None:
    _pick(field, {each.name: f"{each.name} ({each.base_url})" for each in studio().connections.saved("secret")}, "None")


def _flow(field: Field) -> None:
    own = field.target.editor.flow.id
    saved = {each.id: each.name for each in studio().flows.search(most=_MOST_FLOWS) if each.id != own}
    _pick(field, saved | {gallery.PREFIX + name: f"Gallery: {name}" for name in gallery.names()}, "Choose a flow")


def _collection(field: Field) -> None:
    _pick(field, {name: name for name in studio().flows.collections()}, "Choose a collection")


def _tool(field: Field) -> None:
    tools = studio().toolbox.tools
    _pick(field, {name: name for name in tools}, "Choose a tool")
    if tool := tools.get(as_text(field.value)):
        st.caption(plain(tool.description))


def _tools(field: Field) -> None:
    chosen = list(dict.fromkeys(map(as_text, field.value))) if isinstance(field.value, list) else []
    options = list(dict.fromkeys([*studio().toolbox.tools, *chosen]))
    bound = field.bound(chosen)
    st.multiselect(
        options=options, default=bound.pop("value"), placeholder="None", select_all=False, wrap=True, **bound
    )


def _arguments(field: Field) -> None:
    tool = studio().toolbox.tools.get(as_text(field.levels[-1][1].get("tool")))
    given = field.value if isinstance(field.value, dict) else {}
    parameters = tool.parameters.get("properties", {}) if tool else {}
    required = tool.parameters.get("required", []) if tool else []
    for name in dict.fromkeys([*parameters, *given]):
        about = (
            parameters.get(name, {}).get("description") if name in parameters else "Not one of this tool's. Clear it."
        )
        _argument(field, name, given.get(name), about, "{{ input }}" if name in required else "Optional")


def _argument(field: Field, name: str, value: Any, about: str | None, placeholder: str) -> None:
    path, read = (*field.path, name), _reader(value, only_text=False)

    def save(typed: str) -> None:
        if typed:
            field.target.set(path, read(typed))
        else:
            field.target.unset(path)

    binding = bind(field.target.key(path), as_text(value), save)
    widget = st.text_area if "\n" in as_text(value) else st.text_input
    widget(plain(name), help=about and plain(about), placeholder=placeholder, **binding)


_BY_WIDGET: dict[str, Callable[[Field], None]] = {
    "line": _line,
    "model": _line,
    "text": _text,
    "lines": _lines,
    "json": _data,
    "connection": _connection,
    "secret": _secret,
    "flow": _flow,
    "collection": _collection,
    "tool": _tool,
    "tools": _tools,
    "arguments": _arguments,
}
