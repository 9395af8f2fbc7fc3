"""The dialogs for adding or changing a tool, one form for each kind."""

import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import streamlit as st

from flowloom.ui.session import errors_shown, studio, toast_later, wait_for
from flowloom.ui.texts import counted
from nodes_library.errors import FlowloomError
from nodes_library.tools.custom.openapi_document import DOCUMENT_BYTES
from nodes_library.values import as_text

Data = dict[str, Any]
Form = Callable[[Data], Callable[[], Data]]
"""Draws its fields from the saved definition, and returns a function that reads them when Save is pressed."""

_TYPES = {"text": "Text", "number": "Number", "yes_no": "Yes or no", "list": "List"}
_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"]
_ROWS = "tool-form-rows"


@dataclass(frozen=True)
class Kind:
    title: str
    icon: str
    about: str
    example: str
    form: Form


def tool_dialog(kind: str, earlier: Data | None = None) -> None:
    st.session_state[_ROWS] = {}
    st.dialog(KINDS[kind].title, width="medium", icon=KINDS[kind].icon)(_dialog)(kind, earlier or {})


def _dialog(kind: str, earlier: Data) -> None:
    with st.container(gap="xsmall"):
        left, right = st.columns([1, 2], gap="xsmall", vertical_alignment="bottom")
        name = left.text_input("Name", earlier.get("name", ""), placeholder=KINDS[kind].example)
        typed = {"kind": kind, "name": "_".join(name.split())}
        if kind in ("openapi", "mcp"):
            right.caption("A short name. Each of its tools will start with it.")
        else:
            hint = "An agent reads this to decide when to use it"
            typed["description"] = right.text_input("What it does", earlier.get("description", ""), placeholder=hint)
        read = KINDS[kind].form(earlier)
    news = st.container()
    if st.button("Save", type="primary"):
        with news, errors_shown(), st.spinner("Checking it…"):
            if not typed["name"]:
                raise FlowloomError("Give it a name.")
            application = studio()
            added = wait_for(
                application.toolbox.save(earlier | typed | read(), application.services, earlier.get("name"))
            )
            toast_later(f"Saved {added.name}" + f", with {counted(len(added.tools), 'tool')}" * (len(added.tools) > 1))
            st.rerun()


def _rows(title: str, adding: str, saved: list[Data]) -> Iterator[tuple[str, Data]]:
    """A list of rows that can be added and removed. The caller draws each row's fields, with its key in theirs."""
    rows = st.session_state[_ROWS].setdefault(title, {uuid4().hex: row for row in saved})
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f":small[{title}]", width="stretch")
        st.button(adding, icon=":material/add:", size="small", on_click=lambda: rows.update({uuid4().hex: {}}))
    for key, row in rows.items():
        with st.container(horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall"):
            yield key, row
            st.button(":violet[Remove]", key, on_click=rows.pop, args=(key, None), type="tertiary", size="small")


def _cell(label: str, key: str, value: Any, width: Any = "stretch") -> str:
    typed = st.text_input(
        label, as_text(value), key=key + label, placeholder=label, label_visibility="collapsed", width=width
    )
    return typed.strip()


def _parameters(earlier: Data) -> list[Data]:
    found = []
    for key, row in _rows("What the agent fills in", "Add a parameter", earlier.get("parameters", [])):
        name = _cell("Parameter", key, row.get("name"), 140)
        start = list(_TYPES).index(row.get("type", "text"))
        kind = st.selectbox(
            "Type", _TYPES, start, _TYPES.__getitem__, f"{key}type", label_visibility="collapsed", width=125
        )
        about = _cell("What it is", key, row.get("description"))
        required = st.checkbox("Needed", row.get("required", True), f"{key}required", width=84)
        if name or about:
            found.append({"name": name, "type": kind, "description": about, "required": required})
    return found


def _secret(chosen: str | None, label: str = "Secret", **options: Any) -> str | None:
    names = [each.name for each in studio().connections.saved("secret")]
    names += [chosen] if chosen and chosen not in names else []
    about = "Secrets are stored on the Connections page."
    choices = [None, *names]
    choice: str | None = st.selectbox(
        label, choices, choices.index(chosen), lambda name: name or "No secret", help=about, **options
    )
    return choice


def _http(earlier: Data) -> Callable[[], Data]:
    parameters, saved = _parameters(earlier), earlier.get("request", {})
    left, right = st.columns([1, 4], gap="xsmall")
    method = left.selectbox("Method", _METHODS, _METHODS.index(saved.get("method", "GET")))
    url = right.text_input("Address", saved.get("url", ""), placeholder="https://api.example.com/orders/{{ number }}")
    request = {"method": method, "url": url.strip(), "connection": _secret(saved.get("connection"))}
    if method in ("GET", "HEAD"):
        request |= {"body": "", "json": None, "form": {}}
    else:
        shown = saved.get("body") or as_text(saved.get("json"))
        body = st.text_area("Body", shown, height=80, placeholder='{"note": "{{ note }}"}')
        request |= {} if body == shown else {"body": body, "json": None, "form": {}}
    headers: dict[str, str] = {}
    rows = [{"name": name, "value": value} for name, value in saved.get("headers", {}).items()]
    for key, row in _rows("Headers", "Add a header", rows):
        name, value = _cell("Header", key, row.get("name"), 220), _cell("Value", key, row.get("value"))
        headers |= {name: value} if name else {}
    return lambda: {"parameters": parameters, "request": saved | request | {"headers": headers}}


def _code(earlier: Data) -> Callable[[], Data]:
    parameters = _parameters(earlier)
    hint = "# Each parameter is a variable. The last line is the result.\nround(price * 1.2, 2)"
    st.html("<style>.st-key-tool-source textarea { font-family: monospace; }</style>")
    with st.container(key="tool-source"):
        source = st.text_area("Python", earlier.get("source", ""), height=170, placeholder=hint)
    return lambda: {"parameters": parameters, "source": source}


def _flow(earlier: Data) -> Callable[[], Data]:
    flows = studio().flows
    names = {each.id: each.name for each in flows.search()}
    start = list(names).index(earlier["flow"]) if earlier.get("flow") in names else None
    chosen = st.selectbox("Flow", names, start, names.__getitem__, placeholder="Choose one of your flows")
    st.caption("The agent writes the flow's message and fills in its inputs. The flow's answer is the result.")
    return lambda: {"flow": chosen, "parameters": _inputs_of(chosen)}


def _inputs_of(flow_id: str | None) -> list[Data]:
    if not flow_id:
        raise FlowloomError("Choose a flow.")
    document = studio().flows.get(flow_id).document
    for problem in studio().flows.problems(document):
        raise FlowloomError(f"That flow cannot run yet. {problem.message}")
    return [
        {
            "name": field["name"],
            "type": field["type"] if field.get("type") in _TYPES else "text",
            "description": f"One of: {', '.join(map(as_text, field['options']))}" if field.get("options") else "",
            "required": field.get("default") is None,
        }
        for field in document.get("inputs") or []
    ]


def _openapi(earlier: Data) -> Callable[[], Data]:
    ways = ["From an address", "Upload", "Paste"]
    start = "Upload" if earlier and not earlier.get("document_url") else ways[0]
    way = st.segmented_control("The document, in JSON or YAML", ways, default=start, required=True)
    url, document = "", b""
    if way == "Upload":
        most = DOCUMENT_BYTES // 1_000_000
        file = st.file_uploader("File", ["json", "yaml", "yml"], max_upload_size=most, label_visibility="collapsed")
        document = file.getvalue() if file else b""
    elif way == "Paste":
        document = st.text_area("Document", height=150, label_visibility="collapsed").encode()
    else:
        hint = "https://api.example.com/openapi.json"
        url = st.text_input(
            "The document's address", earlier.get("document_url", ""), placeholder=hint, label_visibility="collapsed"
        )
    if earlier and way != ways[0]:
        st.caption("Leave it empty to keep the tools as they are.")
    base_url = st.text_input("The API's address", earlier.get("base_url", ""), placeholder="As the document says")
    secret = _secret(earlier.get("connection"))
    return lambda: {
        "document": document,
        "document_url": url.strip(),
        "base_url": base_url.strip(),
        "connection": secret,
    }


def _mcp(earlier: Data) -> Callable[[], Data]:
    ways = ["At an address", "Started by a command"]
    way = st.segmented_control("The server is", ways, default=ways[bool(earlier.get("command"))], required=True)
    typed: Data = {"url": "", "connection": None, "command": [], "environment": {}, "secret_environment": {}}
    if way == ways[0]:
        typed["url"] = st.text_input("Address", earlier.get("url", ""), placeholder="https://example.com/mcp").strip()
        typed["connection"] = _secret(earlier.get("connection"))
        return lambda: typed
    command = st.text_input("Command", shlex.join(earlier.get("command", [])), placeholder="uvx mcp-server-time")
    st.caption("The program runs on this computer, with your rights. Add only servers that you trust.")
    saved = [{"name": name, "value": value} for name, value in earlier.get("environment", {}).items()]
    saved += [{"name": name, "secret": secret} for name, secret in earlier.get("secret_environment", {}).items()]
    for key, row in _rows("Its settings: each has a value or a secret", "Add a variable", saved):
        name, value = _cell("Variable", key, row.get("name"), 190), _cell("Value", key, row.get("value"))
        secret = _secret(row.get("secret"), key=f"{key}secret", label_visibility="collapsed", width=190)
        if name:
            typed["secret_environment" if secret else "environment"][name] = secret or value
    return lambda: typed | {"command": _words(command)}


def _words(command: str) -> list[str]:
    reader = shlex.shlex(command, posix=True)
    # A backslash is part of a Windows path here, not an escape.
    reader.whitespace_split, reader.escape, reader.commenters = True, "", ""
    try:
        return list(reader)
    except ValueError:
        raise FlowloomError("The command has a quote that is never closed.") from None


KINDS = {
    "http": Kind(
        "HTTP request", ":material/language:", "Call a web address, with a stored secret.", "find_order", _http
    ),
    "code": Kind("Code", ":material/code:", "Run a few lines of Python in the sandbox.", "add_tax", _code),
    "flow": Kind(
        "Another flow", ":material/account_tree:", "Hand a job to one of your saved flows.", "ask_expert", _flow
    ),
    "openapi": Kind("OpenAPI", ":material/api:", "Get a tool for each operation of an API.", "crm", _openapi),
    "mcp": Kind("MCP server", ":material/hub:", "Use the tools that a server offers.", "files", _mcp),
}
