"""Writes the parts of the manual that come from the node classes: `python -m builder.manual docs`."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from builder.declarations import Declared, declared, explanation, inner_classes, own_settings
from builder.flow_file import write_yaml
from builder.header import Header
from builder.schema import flow_schema
from nodes_library.builtin import plugin
from nodes_library.node import Node, PaletteEntry

COMMAND = "python -m builder.manual docs"
_NOTICE = f"<!-- Written from the node classes by `{COMMAND}`. Change those, not this page. -->"


def files(nodes: Sequence[type[Node]]) -> dict[str, str]:
    """Each file's content, by its path in the manual."""
    pages = {f"nodes/{node.type_name}.md": _page(node) for node in nodes} | {"nodes/README.md": _index(nodes)}
    texts = {path: "\n\n".join([_NOTICE, *parts]) + "\n" for path, parts in pages.items()}
    return texts | {"flow.schema.json": json.dumps(flow_schema(nodes), indent=2) + "\n"}


def _index(nodes: Sequence[type[Node]]) -> list[str]:
    rows = [
        [f"[{entry.title}]({node.type_name}.md)", f"`{node.type_name}`", entry.about]
        for node in nodes
        for entry in node.palette
    ]
    header = list(declared(Header).values())
    return [
        "# Nodes",
        "Each step of a flow is one of these. [flow.schema.json](../flow.schema.json) has the same as JSON Schema.",
        _table(["In the palette", "`type`", "What it does"], rows),
        "## Settings of every step",
        _settings(list(declared(Node).values())),
        "## Settings of the flow",
        _settings(header),
        *_inner(header),
    ]


def _page(node: type[Node]) -> list[str]:
    settings = own_settings(node)
    return [
        f"# {', '.join(entry.title for entry in node.palette)} (`{node.type_name}`)",
        explanation(node),
        "## Settings",
        *([_settings(settings)] if settings else []),
        "It has the [settings of every step](README.md#settings-of-every-step) too.",
        *_inner(settings),
        "## As it comes from the palette",
        *(_example(node, entry) for entry in node.palette),
    ]


def _example(node: type[Node], entry: PaletteEntry) -> str:
    step = {"id": f"my_{entry.key}", "type": node.type_name, **entry.settings}
    return f"**{entry.title}.** {entry.about}.\n\n```yaml\n{write_yaml([step])}```"


def _inner(settings: list[Declared]) -> list[str]:
    return [f"### {model.__name__}\n\n{_settings(list(declared(model).values()))}" for model in inner_classes(settings)]


def _settings(settings: list[Declared]) -> str:
    rows = [[f"`{each.key}`", each.title, _kind(each), _default(each), _meaning(each)] for each in settings]
    return _table(["In the file", "In the form", "Takes", "Default", "Meaning"], rows)


def _kind(setting: Declared) -> str:
    name = setting.inner.__name__ if setting.inner else ""
    return setting.kind.replace(name, f"[{name}](#{name.lower()})") if name else setting.kind


def _default(setting: Declared) -> str:
    if setting.info.is_required():
        return "required"
    return "" if setting.default in (None, "", [], {}) else f"`{_written(setting.default)}`"


def _meaning(setting: Declared) -> str:
    shown_if = setting.hint("shown_if") or {}
    only = [f" Only when `{key}` is {' or '.join(map(_written, values))}." for key, values in shown_if.items()]
    return setting.about + "".join(only)


def _written(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=dict)


def _table(head: list[str], rows: list[list[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(
        "| " + " | ".join(" ".join(cell.replace("|", r"\|").split()) for cell in line) + " |" for line in lines
    )


def write(manual: Path) -> None:
    for page in manual.glob("nodes/*.md"):
        if page.read_text("utf-8").startswith(_NOTICE):
            page.unlink()
    for name, content in files(plugin.nodes).items():
        (manual / name).parent.mkdir(parents=True, exist_ok=True)
        (manual / name).write_text(content, "utf-8", newline="\n")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(f"Name the manual's folder: {COMMAND}")
    write(Path(sys.argv[1]))
