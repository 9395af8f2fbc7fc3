"""The flow file's JSON Schema, made from the node classes."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from builder.declarations import declared, inner_classes
from builder.flow_file import FORMAT, INCLUDED
from builder.header import Header
from builder.names import RESERVED
from nodes_library.node import Node

_FORM_HINTS = ("widget", "advanced", "shown_if", "unusual_if", "labels")
_ID = {
    "type": "string",
    # Python's `re` has no \p{L}, so this lets every character outside ASCII pass.
    "pattern": r"^(?![0-9])(?:[A-Za-z0-9_]|[^\x00-\x7f])+$",
    "not": {"enum": sorted(RESERVED)},
}


class _ForFlowFiles(GenerateJsonSchema):
    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        """Where text is wanted a number is read as text, as in `options: [1, 2]`."""
        return {**super().str_schema(schema), "type": ["string", "number"]}


def flow_schema(nodes: Iterable[type[Node]]) -> dict[str, Any]:
    """It checks the shape of a flow. Only `builder.checks` knows whether names, tools and templates make sense."""
    types = {node.type_name: node for node in nodes}
    models: list[type[BaseModel]] = [Header, *types.values()]
    models += inner_classes([setting for model in models for setting in declared(model).values()])
    pointers, made = models_json_schema([(model, "validation") for model in models], schema_generator=_ForFlowFiles)
    names = {model: pointers[model, "validation"]["$ref"].rpartition("/")[2] for model in models}
    definitions = made["$defs"]
    for model, name in names.items():
        _complete(model, definitions[name]["properties"])
    flow = definitions.pop(names[Header])
    flow["properties"]["flowloom"] |= {"const": FORMAT}
    flow["properties"][INCLUDED] = {"type": "object", "description": "The flows and tools that a download carries."}
    step = {
        "type": "object",
        "required": ["id", "type"],
        "properties": {"id": _ID, "type": {"enum": list(types)}},
        # Unlike `oneOf`, this lets an editor complain about the one type that the step has.
        "allOf": [
            {
                "if": {"required": ["type"], "properties": {"type": {"const": name}}},
                "then": pointers[node, "validation"],
            }
            for name, node in types.items()
        ],
    }
    return {
        "$schema": GenerateJsonSchema.schema_dialect,
        **flow,
        "title": "Flowloom flow",
        "required": ["flowloom"],
        "$defs": {"step": step, **definitions},
    }


def _complete(model: type[BaseModel], properties: dict[str, Any]) -> None:
    """Add what the classes leave to the flow's reader, and take out what only the form needs."""
    for key, setting in declared(model).items():
        properties[key] = {name: rule for name, rule in properties[key].items() if name not in _FORM_HINTS}
        if setting.is_chain:
            properties[key]["items"] = {"$ref": "#/$defs/step"}
    if issubclass(model, Node):
        properties["type"] = {"const": model.type_name}
