"""A flow that is written in Python."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from langgraph.types import Checkpointer

from builder.checks import check
from builder.engine.program import Program
from builder.flow_file import FORMAT
from builder.graphs import Graph
from builder.problems import FlowProblems
from builder.standalone.environment import Environment
from builder.standalone.graph import as_graph
from builder.standalone.services import EnvironmentServices
from builder.standalone.steps import steps_of
from builder.tree import Document
from nodes_library.tools.tool import Tool

if TYPE_CHECKING:
    from nodes_library.tools.custom.definition import Definition


class Flow:
    def __init__(self, chain: Graph, /, **settings: Any) -> None:
        """`settings` are those at the top of a flow file, such as `name`, `inputs` and `constants`."""
        self.chain = chain
        self.document: Document = {"flowloom": FORMAT, **settings, "steps": steps_of(chain)}

    def compile(
        self,
        *,
        flows: "Mapping[str, Flow] | None" = None,
        tools: "Sequence[Definition | Tool]" = (),
        env_file: Path | None = None,
        checkpointer: Checkpointer = None,
    ) -> Graph:
        """Check the flow, and make it a graph. `flows` and `tools` are those that its steps name, at any depth."""
        services = EnvironmentServices(Environment(env_file), tools)
        if problems := check(self.document, _Catalog(services.tools, flows or {})):
            raise FlowProblems(problems)
        return as_graph(_Written(self, flows or {}), services, checkpointer, services.aclose)


class _Catalog:
    def __init__(self, tools: Mapping[str, Tool], flows: Mapping[str, Flow]) -> None:
        self.tools, self._flows = tools, flows

    def flow(self, reference: str) -> Document | None:
        return self._flows[reference].document if reference in self._flows else None

    def collections(self) -> None:
        return None


class _Written(Program):
    """Runs the graphs as they were written, where a plain program compiles its own."""

    def __init__(self, flow: Flow, others: Mapping[str, Flow]) -> None:
        super().__init__(flow.document)
        self.graph = flow.chain
        self._others = others
        self._made: dict[str, Program] = {}

    def included(self, reference: str) -> Program:
        if reference not in self._made:
            self._made[reference] = _Written(self._others[reference], self._others)
        return self._made[reference]
