"""Reads and writes flow files: YAML 1.2 or JSON. Reading one runs nothing."""

import json
import re
from contextlib import suppress
from typing import Any

from builder.tree import Document, Path, depth, walk_paths
from nodes_library import limits
from nodes_library.errors import FlowloomError
from nodes_library.yaml_text import BadYaml, TooBig, TooDeep, lines_in, read_yaml, write_yaml

__all__ = ["FORMAT", "INCLUDED", "UnreadableFlow", "check_limits", "lines_of", "read_data", "read_flow", "write_yaml"]

FORMAT = 1
INCLUDED = "included"
"""The key under which a file carries the flows and tools that it needs."""
_MOST_INCLUDED = 200
_DEEPEST_DATA = 4 * limits.NESTING + 40
"""A group takes four levels of lists and objects, and settings may hold data of their own."""
_TOO_BIG = f"The flow is past the limit of {limits.FLOW_FILE_BYTES // limits.MB} MB. Split it into several flows."
_TOO_DEEP = f"The flow is nested past the limit of {limits.NESTING} levels. Move a part into another flow."


class UnreadableFlow(FlowloomError):
    """A file that is not a flow, or that this release cannot open."""


def read_flow(data: bytes | str) -> Document:
    """The document in a file. It may still have problems; `builder.checks` finds those."""
    if len(data) > limits.FLOW_FILE_BYTES:
        raise UnreadableFlow(_TOO_BIG)
    document = _as_flow(read_data(_unfenced(data)))
    if INCLUDED in document:
        document[INCLUDED] = _as_included(document[INCLUDED] or {})
    return document


def lines_of(data: bytes | str, paths: list[Path]) -> list[int | None]:
    """For each path, the line of the deepest part of it that is in the file."""
    return lines_in(_unfenced(data), paths)


def _unfenced(data: bytes | str) -> bytes | str:
    """Without the ``` lines that come along when a flow is copied from a chat or a README. Line numbers stay."""
    source = data.encode(errors="surrogatepass") if isinstance(data, str) else data
    opening = re.match(rb"(?:\xef\xbb\xbf)?(\s*)```\w*", source)
    if opening and (inside := source[opening.end() :].rstrip()).endswith(b"\n```"):
        return opening[1] + inside[:-3]
    return data


def _as_flow(document: Any) -> Document:
    if not isinstance(document, dict) or "flowloom" not in document:
        raise UnreadableFlow(f"This is not a Flowloom flow file: it lacks the line `flowloom: {FORMAT}`.")
    version = str(document["flowloom"]).removesuffix(".0")
    if version != str(FORMAT):
        cure = "Upgrade Flowloom to open it." if version[:1].isdigit() else f"Write `flowloom: {FORMAT}`."
        raise UnreadableFlow(f"The file is in format {version[:20]}, and this Flowloom reads format {FORMAT}. {cure}")
    check_limits(document)
    return {**document, "flowloom": FORMAT}


def _as_included(included: Any) -> dict[str, Any]:
    match included:
        case dict() if set(included) <= {"flows", "tools"}:
            flows, tools = included.get("flows") or {}, included.get("tools") or []
        case _:
            flows = tools = None
    if not (isinstance(flows, dict) and isinstance(tools, list)):
        raise UnreadableFlow(f"`{INCLUDED}` must hold only `flows`, by name, and `tools`, as a list.")
    if len(flows) + len(tools) > _MOST_INCLUDED:
        raise UnreadableFlow(f"The file is past the limit of {_MOST_INCLUDED} included flows and tools.")
    for name, inner in flows.items():
        try:
            flows[name] = _as_flow({"flowloom": FORMAT, "name": name, **inner} if isinstance(inner, dict) else None)
            if INCLUDED in inner:
                raise UnreadableFlow(f"Move what it has under `{INCLUDED}` to the file's own `{INCLUDED}`.")
        except UnreadableFlow as error:
            raise UnreadableFlow(f"The included flow '{name}' cannot be read. {error}") from None
    for number, tool in enumerate(tools, 1):
        try:
            _check_tool(tool, tools[: number - 1])
        except FlowloomError as error:
            raise UnreadableFlow(f"Included tool {number} cannot be read. {error}") from None
    return {"flows": flows, "tools": tools}


def _check_tool(tool: Any, earlier: list[dict[str, Any]]) -> None:
    from nodes_library.tools.custom.kinds import read_definition

    if not (isinstance(tool, dict) and isinstance(tool.get("kind"), str)):
        raise UnreadableFlow("A tool has a `kind` and a `name`.")
    # A server that runs as a program comes without its command.
    read_definition(tool | {"command": ["unknown"]} if tool["kind"] == "mcp" and not tool.get("url") else tool)
    if any(other["name"] == tool["name"] for other in earlier):
        raise UnreadableFlow(f"Two tools are named '{tool['name']}'. Keep one.")


def read_data(data: bytes | str) -> Any:
    """The JSON value in a YAML or JSON text."""
    with suppress(ValueError, RecursionError):
        value = json.loads(data, object_pairs_hook=_no_key_twice)
        _check_depth(value)
        return value
    try:
        return read_yaml(data, limits.FLOW_FILE_BYTES, _DEEPEST_DATA)
    except TooBig:
        raise UnreadableFlow(_TOO_BIG) from None
    except TooDeep:
        raise UnreadableFlow(_TOO_DEEP) from None
    except BadYaml as error:
        raise UnreadableFlow(str(error)) from None


def _no_key_twice(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("The YAML reader names the line.")
    return found


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(_DEEPEST_DATA):
        holders = [each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)]
        if not (level := [inner for holder in holders for inner in holder]):
            return
    raise UnreadableFlow(_TOO_DEEP)


def check_limits(document: Document) -> None:
    """Raise `UnreadableFlow` for a document that could not be saved to a file and read back."""
    for count, (path, _) in enumerate(walk_paths(document), 1):
        if count > limits.STEPS:
            raise UnreadableFlow(f"The flow is past the limit of {limits.STEPS:,} steps. Split it into several flows.")
        if depth(path) > limits.NESTING:
            raise UnreadableFlow(_TOO_DEEP)
    try:
        size = len(json.dumps(document, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode())
    except (TypeError, ValueError):
        raise UnreadableFlow("A flow holds only text, numbers, true, false, lists and objects.") from None
    if size > limits.FLOW_FILE_BYTES:
        raise UnreadableFlow(_TOO_BIG)
