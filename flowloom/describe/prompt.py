"""What a model is told about flow files. The node types and tools come from their declarations."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from builder.checks import Problem
from builder.declarations import Declared, declared, explanation, inner_classes, own_settings
from builder.flow_file import FORMAT, write_yaml
from builder.header import Header
from builder.names import RESERVED
from builder.tree import Document
from nodes_library.node import Node
from nodes_library.tools.tool import Tool
from nodes_library.values import as_text, shorten

_MOST_LISTED = 150
_MOST_PROBLEMS = 20

_RULES = f"""\
You write flows for Flowloom. A flow is a YAML file whose steps run from top to bottom for each message of a user. \
Its answer is the output of its last step.

Reply with the whole flow in one ```yaml block and nothing else. Use the fewest steps that do the job. Use only the \
step types, settings and tools listed here. Write texts in the language of the request. Never put a key or password in \
a flow, and never invent a web address.

Every step has a `type` and an `id` that no other step has, made of letters, digits and _. No id may be one of: \
{", ".join(sorted(name for name in RESERVED if not name.startswith("_")))}.

Put every text that has {{{{, : or # in double quotes, or write it as a | block. Templates are Liquid, and read:
- input: the user's message
- previous: the output of the step before; at the head of a branch or loop, what that was given
- an earlier step's id: its output, or one field of it as id.field. A step cannot read a step in another branch of the \
same group, and steps inside a for_each cannot be read from outside it
- inputs.NAME, constants.NAME, chat.NAME; transcript: the message and all earlier outputs as text
- item and index inside for_each; round and rounds inside repeat"""

EXAMPLE = f"""\
flowloom: {FORMAT}
name: Help desk
description: Answers questions about orders, and hands everything else to a friendly assistant.
samples: ["Where is order 1002?"]
steps:
  - id: desk
    type: parallel
    router: {{by: model, pick: one}}
    branches:
      - name: orders
        description: Where an order is
        steps:
          - {{id: lookup, type: agent, instructions: You look up orders., tools: [get_order_detail]}}
      - name: other
        otherwise: true
        steps:
          - {{id: helper, type: llm, instructions: Answer briefly.}}
  - id: answer
    type: template
    text: "You asked: {{{{ input }}}} Our answer: {{{{ desk }}}}"
"""


def instructions(nodes: Iterable[type[Node]], tools: Mapping[str, Tool], saved: Mapping[str, Sequence[str]]) -> str:
    """`saved` has the names of what the user has stored, such as secrets and flows, by heading."""
    nodes = list(nodes)
    header, common = list(declared(Header).values()), list(declared(Node).values())
    inner = inner_classes([*header, *(each for node in nodes for each in own_settings(node))])
    parts = [
        _RULES,
        f"# Settings of the flow\n{_settings(header)}",
        f"# Settings of every step\n{_settings(common)}",
        "# Step types",
        *(f"## {node.type_name}\n{_one_line(explanation(node))}\n{_settings(own_settings(node))}" for node in nodes),
        "# Objects inside settings",
        *(f"## {model.__name__}\n{_settings(declared(model).values())}" for model in inner),
        f"# Tools\n{_listed([_tool(tool) for tool in tools.values()])}",
        *(f"# {heading}\n{_listed(names)}" for heading, names in saved.items() if names),
        f"# Example\n```yaml\n{EXAMPLE}```",
    ]
    return "\n\n".join(parts)


def request(text: str, base: Document | None, problems: list[Problem]) -> str:
    if base is None:
        return f"Write a flow that does this:\n{text}"
    if not base.get("steps"):
        return (
            f"This is my flow, with no steps yet:\n````yaml\n{write_yaml(base)}````\n\n"
            f"Name it if it is untitled, give it a description and sample messages, and make it do this:\n{text}"
        )
    known = f"\n\nIts problems so far:\n{_problems(problems)}" if problems else ""
    return (
        f"This is my flow:\n````yaml\n{write_yaml(base)}````{known}\n\n"
        "Change it as I ask below and give the whole flow. Leave everything else exactly as it is: ids, texts, and "
        f"also step types and settings that you do not know.\n\n{text}"
    )


def repair(problems: list[Problem]) -> str:
    return f"That flow cannot be used yet:\n{_problems(problems)}\n\nPut that right, and give the whole flow again."


def _problems(problems: list[Problem]) -> str:
    return "\n".join(f"- {problem}" for problem in problems[:_MOST_PROBLEMS])


def _settings(settings: Iterable[Declared]) -> str:
    """Rare settings get no explanation, which keeps the prompt within a small model's reach."""
    lines = []
    for each in settings:
        default = "" if each.default in (None, "", [], {}) else f"; default {_written(each.default)}"
        about = "" if each.hint("advanced") else f": {each.about}"
        lines.append(f"- {each.key} ({each.kind}{'; required' if each.info.is_required() else default}){about}")
    return "\n".join(lines)


def _written(default: Any) -> str:
    return as_text(default.model_dump() if hasattr(default, "model_dump") else default)


def _tool(tool: Tool) -> str:
    required = tool.parameters.get("required", ())
    names = ", ".join(name + "?" * (name not in required) for name in tool.parameters.get("properties", {}))
    return f"{tool.name}({names}): {shorten(tool.description, 140)}"


def _listed(lines: Sequence[str]) -> str:
    return "\n".join(f"- {_one_line(line)}" for line in lines[:_MOST_LISTED])


def _one_line(text: str) -> str:
    return " ".join(text.split())
