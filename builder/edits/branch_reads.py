"""Rewrites `{{ group.branch }}` and `group["branch"]` when a branch is renamed."""

import ast
import json
import re
from functools import partial

from builder.edits.outline import EditError, Outline, Place
from builder.names import id_problem
from nodes_library import templates
from nodes_library.errors import StepError
from nodes_library.plugins import node_types
from nodes_library.settings import Holds
from nodes_library.sources import map_sources, python_uses

_PART = re.compile(r"""\s*(?:\.\s*(?P<word>[^\s.\[\]|,:(){}%<>=!]+)|\[\s*(?P<quote>["']).*?(?P=quote)\s*\])""")


def rename_branch_reads(steps: Outline, group: Place, old: str, new: str) -> None:
    """Change every step in place. The step just after the group also reads it as `previous`."""
    router = group.step.get("router")
    if isinstance(router, dict) and router.get("pick") != "many":
        return  # The output is the one branch's own, so a part of it is no branch.
    for place in steps.places.values():
        node = node_types().get(str(place.step.get("type"))) if isinstance(place.step, dict) else None
        if node:
            names = {group.key, "previous"} if _follows(place, group) else {group.key}
            place.step.update(map_sources(node, place.step, partial(_change, names, old, new)))


def _follows(place: Place, group: Place) -> bool:
    """Whether the group's output is what arrives there: next in its chain, or at the head of a plain group there."""
    while place.index == 0 and place.parent and place.branch is not None and not place.parent.step.get("router"):
        place = place.parent
    return place.chain is group.chain and place.index == group.index + 1


def _change(names: set[str], old: str, new: str, text: str, language: Holds, _field: str) -> str:
    if not any(name in text for name in names):
        return text
    return (_in_python if language is Holds.PYTHON else _in_liquid)(text, names, old, new)


def _in_liquid(text: str, names: set[str], old: str, new: str) -> str:
    try:
        found = templates.references(text)
    except StepError:
        return text
    for reference in reversed(found):
        if reference.name in names and reference.part == old:
            part = _PART.match(text, text.index(reference.name, reference.index) + len(reference.name))
            if part:
                text = text[: part.start()] + _liquid_part(new) + text[part.end() :]
    return text


def _liquid_part(name: str) -> str:
    if not id_problem(name):
        return f".{name}"
    quote = next((mark for mark in "\"'" if mark not in name), None)
    if quote is None or any(sign in name for sign in ("}}", "%}", "\n")):
        raise EditError("A template reads this branch, and could not by that name. Leave out the quotes and braces.")
    return f"[{quote}{name}{quote}]"


def _in_python(text: str, names: set[str], old: str, new: str) -> str:
    reads = {(use.lineno, use.col_offset) for use in python_uses(text) if use.id in names}
    keys = []
    for node in ast.walk(ast.parse(text)) if reads else ():
        match node:
            case (
                ast.Subscript(value=ast.Name() as name, slice=ast.Constant() as key)
                | ast.Call(func=ast.Attribute(value=ast.Name() as name, attr="get"), args=[ast.Constant() as key, *_])
                | ast.Compare(
                    left=ast.Constant() as key, ops=[ast.In() | ast.NotIn()], comparators=[ast.Name() as name]
                )
            ) if (name.lineno, name.col_offset) in reads and key.value == old and key.lineno == key.end_lineno:
                keys.append(key)
    lines = text.encode().splitlines(keepends=True)
    for key in sorted(keys, key=lambda key: (key.lineno, key.col_offset), reverse=True):
        line = lines[key.lineno - 1]
        # The same quotes as before, which an f-string around it needs.
        single = line[key.col_offset : key.col_offset + 1] == b"'"
        literal = repr(new) if single else json.dumps(new, ensure_ascii=False)
        lines[key.lineno - 1] = line[: key.col_offset] + literal.encode() + line[key.end_col_offset :]
    return b"".join(lines).decode()
