"""The `@tool` decorator, the arithmetic tools and the `tool` step."""

import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel

from nodes_library.builtin import plugin
from nodes_library.errors import StepError
from nodes_library.nodes.tool import ToolCall
from nodes_library.tools.declare import tool
from tests.support.harness import flow
from tests.support.tools import call, problems, refusal

pytestmark = pytest.mark.anyio


class Size(BaseModel):
    width: int


@tool
def cut(
    title: Annotated[str, "A label"], size: Size, edge: Literal["raw", "hem"] = "raw", rows: list[int] | None = None
):
    """Cut a piece
    of cloth."""
    return [title, size, edge, rows]


def test_the_schema_is_plain():
    assert cut.description == "Cut a piece of cloth."
    assert cut.parameters == {
        "type": "object",
        "properties": {
            "title": {"type": "string", "description": "A label"},
            "size": {"type": "object", "properties": {"width": {"type": "integer"}}, "required": ["width"]},
            "edge": {"type": "string", "enum": ["raw", "hem"], "default": "raw"},
            "rows": {"type": "array", "items": {"type": "integer"}},
        },
        "required": ["title", "size"],
    }


async def test_values_spelled_as_text_and_blank_options_are_accepted():
    given = {"title": 12, "size": '{"width": "3"}', "edge": None, "rows": '["１", 2.0]'}
    assert await cut.call(None, given) == ["12", {"width": 3}, "raw", [1, 2]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"title": "a"}, "needs a value for 'size'"),
        ({"titel": "a"}, "no argument 'titel'. Did you mean 'title'"),
        ({"title": "a", "size": {"width": "wide"}}, "'size.width' is 'wide', but it should be a valid integer"),
    ],
)
async def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(StepError, match=message):
        await cut.call(None, arguments)


def test_a_bad_declaration_fails_at_import():
    with pytest.raises(TypeError, match="docstring"):
        tool(name="silent")(lambda: 1)
    with pytest.raises(ValueError, match="cannot name a tool"):
        tool(name="two words")(lambda: 1)


def test_every_builtin_parameter_has_a_type_and_a_description():
    for builtin in plugin.tools:
        assert all({"type", "description"} <= set(field) for field in builtin.parameters["properties"].values())


def test_declarations_load_no_heavy_library():
    code = "import sys, flowloom.toolbox, nodes_library.builtin, nodes_library.nodes.code; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"mcp", "pydantic_monty", "trafilatura", "httpx2"}.isdisjoint(loaded)


@pytest.mark.parametrize(
    ("name", "a", "b", "written"),
    [
        ("add", 0.1, 0.2, "0.3"),
        ("add", " 3 ", "−４", "-1"),
        ("multiply", 1.1, 1.1, "1.21"),
        ("multiply", "123456789012345678901", 10, "1234567890123456789010"),
        ("divide", 0.3, 0.1, "3"),
        ("divide", 1, 8, "0.125"),
    ],
)
async def test_arithmetic_is_exact(app, name, a, b, written):
    assert json.dumps(await call(app, name, a=a, b=b)) == written


async def test_arithmetic_refuses_what_has_no_answer(app):
    assert "divided by zero" in await refusal(app, "divide", a=1, b="0")
    assert "'a' is '1,5', but it should be a number" in await refusal(app, "add", a="1,5", b=1)
    assert "at most 300 digits" in await refusal(app, "add", a="1e999999999", b=1)


async def test_the_time_in_a_zone(app):
    now = datetime.fromisoformat((await call(app, "current_time", timezone="Asia/Shanghai"))["iso"])
    assert (now.utcoffset(), now.year) == (timedelta(hours=8), (datetime.now(UTC) + timedelta(hours=8)).year)
    assert "no time zone 'Mars'" in await refusal(app, "current_time", timezone="Mars")


async def test_the_step_works_as_dropped_and_fills_its_arguments(app):
    dropped = {"id": "now", "type": "tool", **ToolCall.palette[0].settings}
    double = {"id": "double", "type": "tool", "tool": "multiply", "arguments": {"a": "{{ input }}", "b": 2}}
    result = await app.run(flow(dropped, double), "21")
    assert result.output == 42
    assert "weekday" in result.state["now"]


async def test_the_step_reports_its_problems(app):
    assert problems(app, {"id": "t", "type": "tool", "tool": "multipy"}) == [
        "There is no tool named 'multipy'. Did you mean 'multiply'?"
    ]
    assert problems(app, {"id": "t", "type": "tool", "tool": "add", "arguments": {"a": 0, "z": 1}}) == [
        "The tool 'add' has no argument 'z'. It takes: a, b.",
        "The tool 'add' needs a value for 'b'.",
    ]
