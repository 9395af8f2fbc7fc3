"""The dialog for trying a tool with some arguments."""

from typing import Any

import streamlit as st

from builder.flow_file import FORMAT
from flowloom.ui.session import errors_shown, studio, wait_for
from flowloom.ui.texts import plain, show_text, show_tree
from nodes_library.errors import FlowloomError
from nodes_library.tools.arguments import given
from nodes_library.tools.tool import Tool
from nodes_library.values import as_text

_STEP = "trial"
_EXAMPLES = {
    "array": '["one", "two"]',
    "object": '{"name": "value"}',
    "number": "A number",
    "integer": "A whole number",
}


def trial_dialog(tool: Tool) -> None:
    st.dialog(f"Try {plain(tool.name)}", width="medium")(_trial)(tool)


def _trial(tool: Tool) -> None:
    show_text(tool.description, "fl-quiet")
    required = tool.parameters.get("required", [])
    with st.form("trial", border=False):
        typed = {
            name: _argument(name, schema, name in required)
            for name, schema in tool.parameters.get("properties", {}).items()
        }
        with st.container(horizontal=True, vertical_alignment="center"):
            pressed = st.form_submit_button("Run", type="primary", icon=":material/play_arrow:")
            st.caption("This really calls the tool.")
    if pressed:
        with errors_shown():
            with st.spinner("Running…"):
                output = wait_for(_run(tool, {name: value for name, value in typed.items() if value not in (None, "")}))
            with st.container(border=True, key="tool-result"):
                if isinstance(output, dict | list) and output:
                    show_tree(output)
                else:
                    show_text(as_text(output) or "It gave nothing back.")


def _argument(name: str, schema: dict[str, Any], required: bool) -> Any:
    label, about = plain(name) + " (optional)" * (not required), as_text(schema.get("description"))
    if choices := schema.get("enum") or (["yes", "no"] if schema.get("type") == "boolean" else None):
        return st.selectbox(label, choices, None, as_text, placeholder=about or "Choose one")
    example = _EXAMPLES.get(schema.get("type", ""), "")
    hint = f"{about}, as in {example}" if about and schema.get("type") in ("array", "object") else about or example
    return st.text_input(label, placeholder=hint)


async def _run(tool: Tool, typed: dict[str, Any]) -> Any:
    """Run a flow of one step, so that a trial meets the same rules and limits as any other call."""
    arguments = given(tool.name, tool.parameters, typed)
    # As constants, the values are not read as templates.
    filled = {name: f"{{{{ constants.given[{index}] }}}}" for index, name in enumerate(arguments)}
    document = {
        "flowloom": FORMAT,
        "name": f"Try {tool.name}",
        "constants": {"given": list(arguments.values())},
        "steps": [{"id": _STEP, "type": "tool", "tool": tool.name, "arguments": filled}],
    }
    runs = studio().runs
    result = await runs.wait(await runs.start(f"tool:{tool.name}", "", document=document))
    if result.status == "waiting":
        await runs.stop(result.run)
        raise FlowloomError("That flow stops to ask a person something. Try it in a chat instead.")
    if result.status != "done":
        raise FlowloomError((result.error or "It was stopped.").removeprefix(f"Step '{_STEP}' failed: "))
    return result.output
