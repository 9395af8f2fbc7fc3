"""Writes `graph.py`: each step with its settings, put together by the builder functions."""

import builtins
import keyword
import re
from collections import defaultdict
from typing import Any
from unicodedata import normalize

from builder import standalone
from builder.bundle import ToolData, is_program, tool_names
from builder.export.parts import Parts, free_name
from builder.export.source import Call, Code, assignment, import_line
from builder.tree import Document, StepData
from nodes_library.plugins import node_types
from nodes_library.tools.custom.kinds import KINDS, read_definition

_OPENING = '"""A flow as a LangGraph graph. Run it with: python graph.py "message"."""'
_CLOSING = 'if __name__ == "__main__":\n    run_on_terminal(graph)'
_FROM_BUILDER = ("create_loop_graph", "create_parallel_graph", "create_sequential_graph")
_NOT_SETTINGS = ("id", "type", "steps", "between", "branches", "flowloom", "samples")
_LONGEST_CHAIN = 32
"""LangGraph's cost per step grows with the size of its graph, so a longer chain is written in parts."""


class GraphSource:
    def __init__(self, parts: Parts) -> None:
        self.imports: defaultdict[str, set[str]] = defaultdict(set, pathlib={"Path"})
        self._statements: list[str] = []
        classes = [kind.__name__ for kind in (*node_types().values(), *KINDS.values())]
        self._taken = {*dir(builtins), *keyword.kwlist, *_FROM_BUILDER, *standalone.__all__, *classes}
        self._taken |= {"Path", "McpProgram", "flow", "graph", "l", "O", "I"}
        self._classes: dict[str, type] = {}
        used = parts.named("tool")
        options: dict[str, Any] = {
            "tools": [self._define(name, self._tool(data, used), "tool") for name, data in parts.tools.items()],
            "flows": {name: self._define(name.lower(), self._flow(each), "flow") for name, each in parts.flows.items()},
        }
        self._statements.append(assignment("flow", self._flow(parts.main)))
        options = {key: value for key, value in options.items() if value}
        options["env_file"] = Code('Path(__file__).with_name(".env")')
        self._statements.append(assignment("graph", Call("flow.compile", keywords=options)))
        self._name("run_on_terminal")

    @property
    def text(self) -> str:
        sections: list[list[str]] = [[], [], []]
        for module, names in sorted(self.imports.items()):
            section = 0 if module == "pathlib" else 2 if module.split(".")[0] in ("builder", "nodes_library") else 1
            ordered = sorted(names, key=lambda name: (not name.isupper(), not name[0].isupper(), name.lower()))
            sections[section].append(import_line(module, ordered))
        return "\n\n".join([_OPENING, *map("\n".join, filter(None, sections)), *self._statements, _CLOSING]) + "\n"

    def _name(self, name: str) -> Code:
        self.imports["builder" if name in _FROM_BUILDER else "builder.standalone"].add(name)
        return Code(name)

    def _call(self, function: str, /, *arguments: Any, **keywords: Any) -> Call:
        return Call(self._name(function).text, arguments, keywords)

    def _class(self, kind: type) -> str:
        name = kind.__name__
        if name in standalone.__all__ or self._classes.setdefault(name, kind) is not kind:
            name = re.sub(r"\W", "_", kind.__module__).title().replace("_", "") + name
        self.imports[kind.__module__].add(kind.__name__ + f" as {name}" * (name != kind.__name__))
        return name

    def _define(self, wish: str, value: Call, ending: str) -> Code:
        """Give the value a variable, named as nearly as Python allows."""
        name = "".join(each if f"_{each}".isidentifier() else "_" for each in normalize("NFKC", wish)[:40]).strip("_")
        if not name.isidentifier():
            name = f"{ending}_{name}".strip("_")
        name = free_name(f"{name}_{ending}" if name in self._taken else name, self._taken, "_")
        self._taken.add(name)
        self._statements.append(assignment(name, value))
        return Code(name)

    def _flow(self, document: Document) -> Call:
        return self._call("Flow", self._chain(document.get("steps")), **_settings(document))

    def _chain(self, steps: list[StepData] | None) -> Call:
        nodes = self._nodes(steps)
        if not nodes:
            return self._call("empty_chain")
        return self._call("create_sequential_graph", nodes, self._name("FlowState"))

    def _nodes(self, steps: list[StepData] | None) -> list[Code]:
        nodes = [self._define(step["id"], self._step(step), "step") for step in steps or ()]
        while len(nodes) > _LONGEST_CHAIN:
            runs = [nodes[start : start + _LONGEST_CHAIN] for start in range(0, len(nodes), _LONGEST_CHAIN)]
            chains = [self._call("create_sequential_graph", run, self._name("FlowState")) for run in runs]
            nodes = [self._define("part", chain, "chain") for chain in chains]
        return nodes

    def _step(self, step: StepData) -> Call:
        match step["type"]:
            case "parallel":
                listed = [self._branch(branch) for branch in step["branches"]]
                return self._call("group", step["id"], self._fork(self._call("branches", *listed)), **_settings(step))
            case "for_each":
                graph = self._fork(self._call("each_item", self._chain(step.get("steps"))))
                return self._call("for_each", step["id"], graph, **_settings(step))
            case "repeat":
                nodes = [*self._nodes(step.get("steps")), self._name("END_OF_ROUND")]
                between = [*self._nodes(step.get("between")), self._name("NEXT_ROUND")]
                state, until = self._name("LoopState"), self._name("finished")
                graph = self._call("create_loop_graph", nodes, state, until=until, between=between)
                return self._call("repeat", step["id"], graph, **_settings(step))
        node = Call(self._class(node_types()[step["type"]]), keywords=_settings(step, left_out=("type",)))
        return self._call("step", node)

    def _branch(self, branch: StepData) -> Call:
        settings = _settings(branch, left_out=("name", "steps"))
        return self._call("branch", str(branch["name"]), self._chain(branch.get("steps")), **settings)

    def _fork(self, nodes: Call) -> Call:
        return self._call("create_parallel_graph", nodes, self._name("Fork"), branches_fn=self._name("picked"))

    def _tool(self, data: ToolData, used: list[str]) -> Call:
        data = _only_used(data, used)
        if is_program(data):
            self.imports["builder.standalone.mcp_program"].add("McpProgram")
            settings = {key: data.get(key) for key in ("name", "secret_environment", "offered")}
            settings["variables"] = list(data.get("environment", ()))
            return Call("McpProgram", keywords={key: value for key, value in settings.items() if value})
        definition = read_definition(data)
        settings = definition.model_dump(mode="json", by_alias=True, exclude_defaults=True, exclude={"skipped"})
        return Call(self._class(type(definition)), keywords=settings)


def _settings(data: StepData, left_out: tuple[str, ...] = _NOT_SETTINGS) -> dict[str, Any]:
    return {key: value for key, value in data.items() if key not in left_out and value is not None}


def _only_used(data: ToolData, used: list[str]) -> ToolData:
    """Of a document's or server's tools, only those that the flow names, unless that would change their names."""
    for key in ("operations", "offered"):
        if data.get(key):
            kept = {name: found for name, found in zip(tool_names(data), data[key], strict=True) if name in used}
            if tool_names(fewer := data | {key: list(kept.values())}) == list(kept):
                return fewer
    return data
