"""Reads a definition of any kind from its JSON."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from nodes_library.errors import FlowloomError
from nodes_library.tools.custom.collection import CollectionTool
from nodes_library.tools.custom.definition import Definition
from nodes_library.tools.custom.mcp_server import McpServer
from nodes_library.tools.custom.openapi import OpenApiTools
from nodes_library.tools.custom.single import CodeTool, FlowTool, HttpTool

KINDS: dict[str, type[Definition]] = {
    "http": HttpTool,
    "code": CodeTool,
    "flow": FlowTool,
    "openapi": OpenApiTools,
    "mcp": McpServer,
    "documents": CollectionTool,
}


def read_definition(data: Mapping[str, Any]) -> Definition:
    if (kind := data.get("kind")) not in KINDS:
        raise FlowloomError(f"There is no kind of tool '{kind}'. The kinds are: {', '.join(KINDS)}.")
    try:
        return KINDS[kind].model_validate(data)
    except ValidationError as error:
        faults = [
            fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "value_error"
            else f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}."
            for fault in error.errors()
        ]
        raise FlowloomError(" ".join(faults)) from None
