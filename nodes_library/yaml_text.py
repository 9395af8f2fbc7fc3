"""Reads and writes YAML 1.2, within limits. Reading runs nothing."""

import re
from typing import Any, ClassVar

import yaml

from nodes_library.errors import FlowloomError

Path = tuple[str | int, ...]

_TOO_DEEP = "It is nested too deeply, or holds itself."
_ODD_SPACES = ("\N{NO-BREAK SPACE}", "\N{IDEOGRAPHIC SPACE}")
_RETYPE = "it has a no-break or wide space, as text copied from a web page does. Type a plain space there."
_CAUSES = {
    rb"(?: |-|[\w\"]+:)*?(?:\xc2\xa0|\xe3\x80\x80)": _RETYPE,
    rb"[ -]*\w+\xef\xbc\x9a": "it has a full-width colon. Type a plain colon and a space there.",
    rb"[ \t]*(?://|/\*)": "a comment cannot start with a slash. Start it with #, or remove it.",
}
"""Slips that a parser reports in other words, and often on another line."""
_CORE_SCHEMA = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+",
    "float": r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?",
    "merge": r"<<",
}


class BadYaml(FlowloomError):
    """A text that cannot be read. The message names the line and the cure."""


class TooBig(BadYaml):
    pass


class TooDeep(BadYaml):
    pass


class _Loader(yaml.CSafeLoader):
    """YAML 1.2's core schema, in which `no`, `12:30` and a date are text."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise BadYaml(f'Line {line}: put a text that starts with {{{{ in quotes, as in "{{{{ input }}}}".')
            if key.value.startswith(_ODD_SPACES) and not key.style:
                raise BadYaml(f"Line {line}: {_RETYPE}")
            if key.value in seen:
                raise BadYaml(f"Line {line}: '{key.value}' is given twice. Keep one.")
            seen.add(key.value)
        self.flatten_mapping(node)
        return {key.value: self.construct_object(value, deep) for key, value in node.value}


class _Dumper(yaml.CSafeDumper):
    """Quotes whatever YAML 1.1 or 1.2 would not read as text."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        odd = text.startswith(_ODD_SPACES) or re.search("[\x85\u2028\u2029]", text)
        style = '"' if odd else "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


def _whole_number(loader: _Loader, node: Any) -> int:
    return int(node.value, 0 if node.value[:2] in ("0o", "0x") else 10)


for _kind, _pattern in _CORE_SCHEMA.items():
    for _side in (_Loader, _Dumper):
        _side.add_implicit_resolver(f"tag:yaml.org,2002:{_kind}", re.compile(rf"(?:{_pattern})\Z"), None)
_Loader.add_constructor("tag:yaml.org,2002:int", _whole_number)
_Dumper.add_representer(str, _Dumper.represent_text)


def read_yaml(data: bytes | str, most_bytes: int, deepest: int) -> Any:
    """The value in a text. The limits hold for it with its aliases written out."""
    try:
        _check_expanded_size(data, most_bytes, deepest)
        return yaml.load(data, _Loader)
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):
            raise TooDeep(_TOO_DEEP) from None
        source = data.encode() if isinstance(data, str) else data
        last = error.problem_mark.line + 1 if error.problem_mark else 0
        for number, line in list(enumerate(source.splitlines()[:last], 1))[-3:]:
            for cause in (cause for sign, cause in _CAUSES.items() if re.match(sign, line[:200])):
                raise BadYaml(f"Line {number}: {cause}") from None
        where = f"Line {error.problem_mark.line + 1}" if error.problem_mark else "The file"
        cure = "Check the indentation (spaces, not tabs), and put text that holds : # { or [ in quotes."
        raise BadYaml(f"{where} is not valid YAML or JSON: {error.problem}. {cure}") from None
    except (yaml.YAMLError, ValueError) as error:
        reason = getattr(error, "reason", error)
        raise BadYaml(f"The file cannot be read as text ({reason}). Save it as UTF-8.") from None


def _check_expanded_size(data: bytes | str, most_bytes: int, deepest: int) -> None:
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
                raise TooDeep(_TOO_DEEP)
            grown, height = anchors.get(str(anchor), (0, 0))
            anchor, size = None, size + grown
        if anchor:
            anchors[anchor] = (size - start, height)
        if open_nodes:
            open_nodes[-1][2] = max(open_nodes[-1][2], height + 1)
        if size > most_bytes:
            raise TooBig(f"It is past the limit of {most_bytes:,} bytes.")
        if len(open_nodes) + height > deepest:
            raise TooDeep(_TOO_DEEP)


def write_yaml(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=120)


def lines_in(data: bytes | str, paths: list[Path]) -> list[int | None]:
    """For each path, the line of the deepest part of it that is in the file."""
    try:
        root = yaml.compose(data, _Loader)
    except yaml.YAMLError:
        return [None] * len(paths)
    return [_line(root, path) if root else None for path in paths]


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
