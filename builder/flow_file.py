"""Reads and writes flow files: YAML 1.2 or JSON. Reading one runs nothing."""

import json
import re
from contextlib import suppress
from typing import Any, ClassVar

import yaml

from builder.tree import Document, Path, depth, walk_paths
from nodes_library import limits
from nodes_library.errors import FlowloomError

FORMAT = 1
INCLUDED = "included"
"""The key under which a file carries the flows and tools that it needs."""
_MOST_INCLUDED = 200
_DEEPEST_DATA = 4 * limits.NESTING + 40
"""A group takes four levels of lists and objects, and settings may hold data of their own."""
_TOO_BIG = f"The flow is past the limit of {limits.FLOW_FILE_BYTES // limits.MB} MB. Split it into several flows."
_TOO_DEEP = f"The flow is nested past the limit of {limits.NESTING} levels. Move a part into another flow."
_CORE_SCHEMA = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+",
    "float": r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?",
    "merge": r"<<",
}


class UnreadableFlow(FlowloomError):
    """A file that is not a flow, or that this release cannot open."""


class _Loader(yaml.CSafeLoader):
    """YAML 1.2's core schema, in which `no`, `12:30` and a date are text."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise UnreadableFlow(
                    f'Line {line}: put a text that starts with {{{{ in quotes, as in "{{{{ input }}}}".'
                )
            if key.value in seen:
                raise UnreadableFlow(f"Line {line}: '{key.value}' is given twice. Keep one.")
            seen.add(key.value)
        self.flatten_mapping(node)
        return {key.value: self.construct_object(value, deep) for key, value in node.value}


class _Dumper(yaml.CSafeDumper):
    """Quotes whatever YAML 1.1 or 1.2 would not read as text."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = '"' if re.search("[\x85\u2028\u2029]", text) else "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


def _whole_number(loader: _Loader, node: Any) -> int:
    return int(node.value, 0 if node.value[:2] in ("0o", "0x") else 10)


for _kind, _pattern in _CORE_SCHEMA.items():
    for _side in (_Loader, _Dumper):
        _side.add_implicit_resolver(f"tag:yaml.org,2002:{_kind}", re.compile(rf"(?:{_pattern})\Z"), None)
_Loader.add_constructor("tag:yaml.org,2002:int", _whole_number)
_Dumper.add_representer(str, _Dumper.represent_text)


def read_flow(data: bytes | str) -> Document:
    """The document in a file. It may still have problems; `builder.checks` finds those."""
    if len(data) > limits.FLOW_FILE_BYTES:
        raise UnreadableFlow(_TOO_BIG)
    document = _as_flow(read_data(data))
    if INCLUDED in document:
        document[INCLUDED] = _as_included(document[INCLUDED] or {})
    return document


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
        _check_expanded_size(data)
        return yaml.load(data, _Loader)
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):
            raise UnreadableFlow(_TOO_DEEP) from None
        where = f"Line {error.problem_mark.line + 1}" if error.problem_mark else "The file"
        cure = "Check the indentation (spaces, not tabs), and put text that holds : # { or [ in quotes."
        raise UnreadableFlow(f"{where} is not valid YAML or JSON: {error.problem}. {cure}") from None
    except (yaml.YAMLError, ValueError) as error:
        reason = getattr(error, "reason", error)
        raise UnreadableFlow(f"The file cannot be read as text ({reason}). Save it as UTF-8.") from None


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


def _check_expanded_size(data: bytes | str) -> None:
    """Refuse, before anything is built, a text that is too big or too deep once its aliases are written out."""
    anchors: dict[str, tuple[int, int]] = {}
    open_nodes: list[list[Any]] = []  # Each is [anchor, size at its start, height so far].
    size = 0
    for event in yaml.parse(data, _Loader):
        anchor, start, height = getattr(event, "anchor", None), size, 0
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append([anchor, size, 1])
            anchor, size = None, size + 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start, height = open_nodes.pop()
        elif isinstance(event, yaml.ScalarEvent):
            size += len(event.value) + 1
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == node[0] for node in open_nodes):
                raise UnreadableFlow(_TOO_DEEP)
            grown, height = anchors.get(str(anchor), (0, 0))
            anchor, size = None, size + grown
        if anchor:
            anchors[anchor] = (size - start, height)
        if open_nodes:
            open_nodes[-1][2] = max(open_nodes[-1][2], height + 1)
        if size > limits.FLOW_FILE_BYTES:
            raise UnreadableFlow(_TOO_BIG)
        if len(open_nodes) + height > _DEEPEST_DATA:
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


def write_yaml(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=120)


def lines_of(data: bytes | str, paths: list[Path]) -> list[int | None]:
    """For each path, the line of the deepest part of it that is in the file."""
    try:
        root = yaml.compose(data, _Loader)
    except yaml.YAMLError:
        return [None] * len(paths)
    return [root and _line(root, path) for path in paths]


def _line(node: yaml.Node, path: Path) -> int:
    mark = node.start_mark
    for key in path:
        if isinstance(node, yaml.SequenceNode) and isinstance(key, int) and key < len(node.value):
            node = node.value[key]
            mark = node.start_mark
        elif isinstance(node, yaml.MappingNode) and (pairs := [pair for pair in node.value if pair[0].value == key]):
            mark, node = pairs[0][0].start_mark, pairs[0][1]
        else:
            break
    return int(mark.line) + 1
