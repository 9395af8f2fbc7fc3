"""Which of Flowloom's modules an exported flow needs, and which libraries those need. It follows their imports.

A module that is only imported needs what it imports at its top. One whose work the flow does also needs what it
imports inside functions, and the services that it calls.
"""

import ast
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import PackageNotFoundError, distribution, packages_distributions, version
from importlib.util import find_spec
from pathlib import Path

from builder.export.parts import Parts, router_asks_model, router_of
from builder.standalone.services import CLIENTS
from nodes_library.builtin import tools_by_module
from nodes_library.documents import sample
from nodes_library.node import Node
from nodes_library.plugins import BUILTIN, added_by, installed_tools, node_types
from nodes_library.tools.tool import Tool

ROOT = Path(__file__).parents[2]

_OWN = ("builder", "nodes_library")
_ALWAYS = ("builder.graphs", "nodes_library.builtin")
_ROUTING = "nodes_library.routing.by_"
_ON_DEMAND = ("builder", "nodes_library.tools.custom", "nodes_library.plugins")
"""These serve many kinds of flow, so importing one does not mean that its work is done."""
_DOCUMENTS = "nodes_library.documents"
_CUSTOM = "nodes_library.tools.custom."
_TOOL_WORK = {
    "documents": [f"{_CUSTOM}collection"],
    "http": ["nodes_library.http_request"],
    "code": ["nodes_library.sandbox"],
    "openapi": ["nodes_library.network"],
    "mcp": [f"{_CUSTOM}mcp_server", f"{_CUSTOM}mcp_sessions", f"{_CUSTOM}mcp_session"],
}
_WITH_FILES = {"file", "http", "openapi", "mcp"}
_COME_WITH_PYDANTIC = ("pydantic_core", "typing_extensions")


@dataclass
class _Uses:
    at_top: set[str] = field(default_factory=set)
    at_work: set[str] = field(default_factory=set)
    services: set[str] = field(default_factory=set)


class Needs:
    def __init__(self, parts: Parts, imported: Iterable[str]) -> None:
        """`imported` are the modules that graph.py imports."""
        self.files: set[Path] = set()
        self.services: set[str] = set()
        self._libraries: set[str] = set()
        self._seen: set[tuple[Path, bool]] = set()
        things: list[type[Node] | Tool] = list({node_types()[step["type"]] for step in parts.steps})
        things += [installed_tools()[name] for name in parts.named("tool") if name in installed_tools()]
        self.plugins = {point for thing in things if (point := added_by(thing)) != BUILTIN}
        reads_files = self.plugins or _meets_files(parts)
        self._on_demand = _ON_DEMAND if reads_files else (*_ON_DEMAND, _DOCUMENTS)
        for module in (*_ALWAYS, *imported):
            self._import(module, working=not module.startswith(self._on_demand))
        for module in _work_of(parts):
            self._import(module, working=True)
        for file in (file for point in self.plugins for file in _package_files(point.module)):
            self._follow(file, working=True, shipped=False)
        if "library" in self.services:
            self._import(CLIENTS["library"][0], working=True)
            self.files.update(sample.FOLDER.glob("*.md"))
        if _file_of(f"{_DOCUMENTS}.files") in self.files:
            self._import(f"{_DOCUMENTS}.answers", working=False)

    @property
    def requirements(self) -> list[str]:
        """Pinned to the versions that the flow ran with."""
        names = {point.dist.name for point in self.plugins if point.dist}
        for library in self._libraries - {*sys.stdlib_module_names, *_COME_WITH_PYDANTIC}:
            names.update(_distributions(library))
        lines = {f"{_plain(name)}=={version(name)}" for name in names}
        return sorted(lines | ({"tzdata"} if "zoneinfo" in self._libraries else set()))

    def _import(self, module: str, *, working: bool) -> None:
        if module.partition(".")[0] not in _OWN:
            self._libraries.add(module.partition(".")[0])
        elif file := _file_of(module):
            self._follow(file, working=working)
            if package := module.rpartition(".")[0]:
                self._import(package, working=False)

    def _follow(self, file: Path, *, working: bool, shipped: bool = True) -> None:
        if (file, working) in self._seen:
            return
        self._seen.add((file, working))
        uses = _uses(file)
        own_work = uses.at_work | {CLIENTS[name][0] for name in uses.services if name in CLIENTS}
        if shipped:
            self.files.add(file)
        if working:
            self.services |= uses.services
        for module in uses.at_top | (own_work if working else set()):
            if not module.startswith(_ROUTING) and (shipped or module.startswith(_OWN)):
                self._import(module, working=working and not module.startswith(self._on_demand))


def _meets_files(parts: Parts) -> bool:
    """Whether it can make, fetch or search a file. An export takes no attachments, so otherwise it reads none."""
    kinds = {step["type"] for step in parts.steps} | {data["kind"] for data in parts.tools.values()}
    return bool(kinds & _WITH_FILES or parts.named("collection") or "search_shop_handbook" in parts.named("tool"))


def _work_of(parts: Parts) -> Iterator[str]:
    used = set(parts.named("tool"))
    yield from (module for module, tools in tools_by_module().items() if any(tool.name in used for tool in tools))
    for data in parts.tools.values():
        yield from _TOOL_WORK.get(data["kind"], ())
    for step in parts.steps:
        if router_of(step).get("by") == "meaning":
            yield f"{_ROUTING}meaning"
        if router_asks_model(step):
            yield f"{_ROUTING}model"


def _file_of(module: str) -> Path | None:
    path = ROOT.joinpath(*module.split("."))
    # A class such as `tools.Tool` must not pass for a module where file names ignore case.
    candidates = (path.with_name(f"{path.name}.py"), path / "__init__.py") if module.islower() else ()
    return next((file for file in candidates if file.is_file()), None)


def _package_files(module: str) -> list[Path]:
    spec = find_spec(module.partition(".")[0])
    folders = spec.submodule_search_locations if spec else None
    if folders:
        return [file for folder in folders for file in Path(folder).rglob("*.py")]
    return [Path(spec.origin)] if spec and spec.origin else []


@cache
def _uses(file: Path) -> _Uses:
    uses = _Uses()

    def visit(node: ast.AST, found: set[str]) -> None:
        match node:
            case ast.If(test=ast.Name("TYPE_CHECKING")):
                return
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                found = uses.at_work
            case ast.Import(names):
                found.update(alias.name for alias in names)
            case ast.ImportFrom(str(module), names, 0):
                found.update([module, *(f"{module}.{alias.name}" for alias in names)])
            case ast.Attribute(ast.Attribute(attr="services") | ast.Name("services"), service):
                uses.services.add(service)
            case ast.Constant(str(text)) if re.fullmatch(r"nodes_library[\w.]+", text):
                uses.at_work.add(text)
            case ast.Constant(str(text)) if re.fullmatch(r"\w+\.py", text) and file.is_relative_to(ROOT):
                # A neighbour that is started as a process of its own.
                found.add(".".join([*file.parent.relative_to(ROOT).parts, text.removesuffix(".py")]))
        for child in ast.iter_child_nodes(node):
            visit(child, found)

    visit(ast.parse(file.read_bytes()), uses.at_top)
    return uses


@cache
def _distributions(library: str) -> list[str]:
    """The package of the library's own name if there is one, since that brings the others that make it up."""
    try:
        return [distribution(library).name]
    except PackageNotFoundError:
        return _providers().get(library, [])


_providers = cache(packages_distributions)


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
