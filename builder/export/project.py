"""A flow as a Python project that runs without Flowloom: `graph.py`, the modules that it uses, and its settings."""

import json
import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path
from string import Template
from zipfile import ZIP_DEFLATED, ZipFile

from builder.bundle import is_program
from builder.export.graph_py import GraphSource
from builder.export.keys import REMOVED, removed_from
from builder.export.modules import ROOT, Needs
from builder.export.parts import Parts
from builder.export.source import WIDTH
from builder.header import Header
from builder.names import FILES
from builder.standalone.environment import DEFAULT, command_variable, folder_variable, model_variables, secret_variables
from builder.tree import Document, find, walk
from nodes_library.connection import Connection
from nodes_library.documents import sample
from nodes_library.errors import FlowloomError
from nodes_library.plugins import node_types
from nodes_library.settings import Holds
from nodes_library.sources import python_needs, sources
from nodes_library.templates import references
from nodes_library.values import shorten

Files = dict[str, bytes]
"""By their paths inside the project."""

_SEARCH = Connection(name="tavily", kind="secret", base_url="https://api.tavily.com")
_RUFF = f"""line-length = {WIDTH}
target-version = "py311"

[lint]
select = ["E", "F", "W", "I", "B", "UP", "SIM", "RUF", "ASYNC", "S102", "S307"]
ignore = ["RUF001", "ASYNC109"]
per-file-ignores = {{ "graph.py" = ["E501"] }}
isort.known-first-party = ["builder", "nodes_library"]
"""
_NOTES = {
    "shop": "The sample shop is kept in memory, so it starts afresh with each process.",
    "meaning": "The model that compares meanings is downloaded from huggingface.co on first use.",
}


def python_project(parts: Parts, connections: Iterable[Connection], default: str | None) -> Files:
    """`parts` have been checked and hold no keys. Only the addresses and models of `connections` are written."""
    source = GraphSource(parts)
    needs = Needs(parts, source.imports)
    config = {"dependencies": ["."], "graphs": {"flow": "./graph.py:graph"}}
    texts = {
        "graph.py": source.text,
        "README.md": _readme(parts, needs),
        "requirements.txt": "\n".join(needs.requirements) + "\n",
        "langgraph.json": json.dumps(config, indent=2) + "\n",
        ".env.example": _env_example(parts, needs, {(each.kind, each.name): each for each in connections}, default),
        ".gitignore": ".env\n.venv/\n.langgraph_api/\n__pycache__/\nflowloom-files/\n",
        "ruff.toml": _RUFF,
    }
    modules = {file.relative_to(ROOT).as_posix(): file.read_bytes() for file in sorted(needs.files)}
    return {name: text.encode() for name, text in texts.items()} | modules


def as_zip(files: Files) -> bytes:
    with ZipFile(buffer := BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def left_behind(parts: Parts) -> list[str]:
    """What the flow has in the application and lacks as a project, each with what to do about it."""
    notes = [f"A key was left out of {place}. {REMOVED} stands where it was." for place in removed_from(parts)]
    for name in _own_collections(parts):
        cure = f"Put them in a folder, and set {folder_variable(name)} to it."
        notes.append(f"The documents of '{name}' are not included. {cure}")
    if any(map(_reads_attachments, parts.documents)):
        notes.append(f"The project takes no attached files, so `{FILES}` is always empty there.")
    return notes


def _own_collections(parts: Parts) -> list[str]:
    return [name for name in parts.named("collection") if name != sample.NAME]


def _reads_attachments(document: Document) -> bool:
    texts = [each for step in walk(document) for each in sources(node_types()[step["type"]], step)]
    names = {name for text, language, _ in texts if language is Holds.PYTHON for name in python_needs(text)}
    names |= {each.name for text, language, _ in texts if language is Holds.LIQUID for each in references(text)}
    return FILES in names and not find(document, FILES)


def _readme(parts: Parts, needs: Needs) -> str:
    header = Header.model_validate({key: value for key, value in parts.main.items() if value is not None})
    notes = [note for service, note in _NOTES.items() if service in needs.services]
    notes += map(_words, left_behind(parts))
    notes += [f"The package {point.dist.name} adds steps or tools." for point in needs.plugins if point.dist]
    inputs = [f"`--input` {_words(each.name)}" + " (required)" * (each.default is None) for each in header.inputs]
    notes += [f"Its inputs: {', '.join(inputs)}."] * bool(inputs)
    return Template(Path(__file__).with_name("README.template.md").read_text("utf-8")).substitute(
        name=_words(header.name),
        about="\n\n".join(filter(None, [_words(header.description), "This is a flow from Flowloom, as Python."])),
        notes="".join(f"- {note}\n" for note in notes),
    )


def _words(text: str) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"([\\`*\[\]<>#&~|]|\b_|_\b)", r"\\\1", " ".join(text.split()))


def _env_example(parts: Parts, needs: Needs, known: dict[tuple[str, str], Connection], default: str | None) -> str:
    sections = dict(_sections(parts, known, default))
    if "network" in needs.services:
        sections["Private hosts that the flow may call, comma-separated."] = {"FLOWLOOM_PRIVATE_HOSTS": ""}
    lines = ["# Copy this file to .env. A key is sent only to the address that is given beside it."]
    for about, variables in sections.items():
        lines += ["", f"# {shorten(about, 300)}", *(f"{name}={_quoted(value)}" for name, value in variables.items())]
    return "\n".join(lines if sections else ["# This flow needs no settings."]) + "\n"


def _sections(
    parts: Parts, known: dict[tuple[str, str], Connection], default: str | None
) -> Iterator[tuple[str, dict[str, str]]]:
    owners: dict[str, str] = {}

    def claim(variable: str, name: str) -> None:
        if owners.setdefault(variable, name) != name:
            raise FlowloomError(f"'{owners[variable]}' and '{name}' would both be set by {variable}. Rename one.")

    asked = [name if name != DEFAULT else None for name in parts.model_connections()]
    for name in dict.fromkeys(asked):
        names, saved = model_variables(name), known.get(("model", name or default or ""))
        values = {"url": saved.base_url, "model": saved.model, "provider": saved.preset or ""} if saved else {}
        claim(names["url"], name or "")
        about = f"The connection '{name}'" if name else "The chat model"
        yield f"{about}: any OpenAI-compatible server.", {names[part]: values.get(part, "") for part in names}
    optional = ["tavily"] * ("web_search" in parts.named("tool"))
    for name in dict.fromkeys([*parts.named("secret"), *optional]):
        names, saved = secret_variables(name), known.get(("secret", name), _SEARCH if name in optional else None)
        values = {"url": saved.base_url, "header": saved.header} if saved else {}
        claim(names["url"], name)
        about = f"The secret '{name}'." + " Without it, the web is searched with DuckDuckGo." * (name in optional)
        yield about, {names[part]: values.get(part, "") for part in names}
    for name in _own_collections(parts):
        claim(folder_variable(name), name)
        yield f"The folder with the documents of '{name}'.", {folder_variable(name): ""}
    for name, data in parts.tools.items():
        if is_program(data):
            claim(command_variable(name), name)
            passed_on = [each for each in data.get("environment", ()) if each.isidentifier()]
            yield (
                f"The command that starts the MCP server '{name}'.",
                dict.fromkeys([command_variable(name), *passed_on], ""),
            )


def _quoted(value: str) -> str:
    return value if re.fullmatch(r"[\w./:@+-]*", value) else json.dumps(value, ensure_ascii=False)
