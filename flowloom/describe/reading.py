"""Reads a flow out of a model's answer, and puts back the parts of the user's flow that a model cannot judge."""

import re
from collections.abc import Iterator
from contextlib import suppress
from textwrap import dedent
from typing import Any

from pydantic import BaseModel

from builder.declarations import declared
from builder.edits.edit import copied, same
from builder.edits.outline import listed
from builder.flow_file import FORMAT, UnreadableFlow, check_limits, read_data
from builder.header import Header
from builder.matching import Matching, own_part, reading
from builder.tree import Document
from nodes_library.plugins import node_types
from nodes_library.routing.router import Branch

# The closing fence is indented like the opening one, so a fence inside a prompt's text does not end the block.
_FENCED = re.compile(r"^( {0,3})(`{3,})[\w ]*\r?\n(.*?)(?:^\1\2[ \r]*$|\Z)", re.MULTILINE | re.DOTALL)
_START = re.compile(r"^(?:flowloom:|name:|steps:|\{)", re.MULTILINE)


def flow_text(answer: str) -> str:
    """The answer without the talk around its YAML."""
    if blocks := [match[3] for match in _FENCED.finditer(answer)]:
        return dedent(max(blocks, key=len))
    return answer[start.start() :] if (start := _START.search(answer)) else answer


def read_answer(text: str) -> Document:
    value = read_data(text)
    if not isinstance(value, dict) or not isinstance(value.get("steps"), list):
        raise UnreadableFlow("The answer holds no flow. A flow is YAML with a list named `steps`.")
    value.pop("flowloom", None)
    check_limits(document := {"flowloom": FORMAT, **value})
    return copied(document)


def with_unknown_parts(base: Document, proposed: Document, request: str) -> tuple[Document, list[str]]:
    """The proposal with the unknown steps and settings of `base`, unless the request names them; and which they are."""
    parts: list[str] = []

    def unasked(*names: str) -> bool:
        return not any(re.search(rf"(?<![a-z\d_]){re.escape(name)}(?![a-z\d_])", request, re.I) for name in names)

    def keep(model: type[BaseModel], old: Any, new: Any, owner: str) -> None:
        for holder, key, value in list(_unknown(model, old, new)):
            # A value that is now under another name was a misspelt setting, put right.
            moved = key not in holder and any(name not in old and same(each, value) for name, each in holder.items())
            if unasked(key) and not moved and not (key in holder and same(holder[key], value)):
                holder[key] = value
                parts.append(f"the setting '{key}' of {owner}")

    match = Matching(base, proposed := copied(proposed))
    keep(Header, base, proposed, "the flow")
    for old, new in match.became.items():
        was = reading(own_part(old.data), match.renamed) | {"id": new.id}
        if old.type not in node_types():
            was |= {key: new.data.get(key, old.data[key]) for key in ("steps", "between", "branches") if key in was}
            if unasked(old.id, old.type) and not same(was, new.data):
                new.data.clear()
                new.data.update(was)
                parts.append(f"the step '{old.id}'")
        elif old.type == new.type:
            keep(node_types()[old.type], was, new.data, f"'{new.id}'")
            for before, after in match.branches(old).items():
                keep(Branch, was["branches"][before], new.data["branches"][after], f"a branch of '{new.id}'")
    lost = {
        place
        for place in match.before.places
        if place not in match.became and place.type not in node_types() and unasked(place.id, place.type)
    }
    parts += [f"the step '{place.id}'" for place in match.before.places if place in lost]
    return match.with_removed(lambda place: not lost.isdisjoint(place.line)) if lost else proposed, parts


def _unknown(model: type[BaseModel], old: Any, new: Any) -> Iterator[tuple[dict[str, Any], str, Any]]:
    """Each setting of `old` that the class does not declare, with the object of `new` that it belongs in."""
    if isinstance(old, list):
        for was in old:
            with suppress(StopIteration):
                now = next(each for each in listed(new) if _same_entry(was, each))
                yield from _unknown(model, was, now)
    elif isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if (setting := declared(model).get(key)) is None and key != "type":
                yield new, key, value
            elif setting and setting.inner and setting.inner is not Branch:
                yield from _unknown(setting.inner, value, new.get(key))


def _same_entry(old: Any, new: Any) -> bool:
    """Entries of a list, such as inputs or conditions, are known by their name or by their other settings."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return False
    return bool(old["name"] == new.get("name")) if "name" in old else all(old.get(key) == new[key] for key in new)
