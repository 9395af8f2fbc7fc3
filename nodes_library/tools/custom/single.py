"""Definitions that make one tool: an HTTP request, a code snippet or another flow."""

import keyword
from collections.abc import Iterable
from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from nodes_library import snippets
from nodes_library.errors import StepError
from nodes_library.http_request import HttpRequest
from nodes_library.settings import Settings
from nodes_library.sources import python_needs, sources
from nodes_library.step import Step
from nodes_library.templates import KEYWORDS, OWN_NAMES, references
from nodes_library.tools.custom.definition import GROUP, Definition, checking
from nodes_library.tools.custom.mcp_sessions import McpSessions
from nodes_library.tools.tool import READING_METHODS, Tool
from nodes_library.values import nearest

TYPES: dict[str, dict[str, Any]] = {
    "text": {"type": "string"},
    "number": {"type": "number"},
    "yes_no": {"type": "boolean"},
    "list": {"type": "array", "items": {"type": "string"}},
}


class Parameter(Settings):
    name: str
    type: Literal["text", "number", "yes_no", "list"] = "text"
    description: str = ""
    required: bool = True

    @field_validator("name")
    @classmethod
    def _usable(cls, name: str) -> str:
        if not name.isidentifier():
            raise ValueError(f"'{name}' cannot name a parameter. Use letters, digits and _, starting with a letter.")
        return name

    def as_schema(self) -> dict[str, Any]:
        return TYPES[self.type] | ({"description": self.description} if self.description else {})


class SingleTool(Definition):
    description: str
    parameters: list[Parameter] = []  # noqa: RUF012

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.description.strip():
            raise ValueError("Say what the tool does. An agent reads that to decide when to use it.")
        names = [parameter.name for parameter in self.parameters]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"Two parameters are named '{name}'. Rename one.")
        return self

    def tools(self, sessions: McpSessions) -> list[Tool]:
        schema = self.arguments_schema()
        call = checking(self.name, schema, self.run)
        return [
            Tool(self.name, self.description, schema, call, GROUP, getattr(self, "flow", None), self.safe_to_repeat)
        ]

    @property
    def safe_to_repeat(self) -> bool:
        """Code cannot reach outside, and a flow's own steps look after themselves."""
        return True

    def arguments_schema(self) -> dict[str, Any]:
        fields = {parameter.name: parameter.as_schema() for parameter in self.parameters}
        required = [parameter.name for parameter in self.parameters if parameter.required]
        return {"type": "object", "properties": fields} | ({"required": required} if required else {})

    async def run(self, step: Step, arguments: dict[str, Any]) -> Any:
        raise NotImplementedError

    def _names(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return {parameter.name: arguments.get(parameter.name) for parameter in self.parameters}

    def _check_reads(self, reads: Iterable[str], reserved: Iterable[str]) -> None:
        known = [parameter.name for parameter in self.parameters]
        for name in sorted(set(known) & set(reserved)):
            raise ValueError(f"'{name}' is a reserved word. Give that parameter another name.")
        for name in sorted(set(reads) - set(known)):
            raise ValueError(f"'{name}' is not one of the parameters.{nearest(name, known) or ' Add it to them.'}")


class HttpTool(SingleTool):
    kind: Literal["http"] = "http"
    request: HttpRequest
    """Its templates read the parameters by name."""

    @model_validator(mode="after")
    def _sendable(self) -> Self:
        for problem in self.request.request_problems():
            raise ValueError(problem)
        texts = sources(HttpRequest, self.request.model_dump(by_alias=True))
        try:
            reads = {reference.name for text, *_ in texts for reference in references(text)}
        except StepError as error:
            raise ValueError(str(error)) from None
        self._check_reads(reads - OWN_NAMES, KEYWORDS)
        return self

    @property
    def safe_to_repeat(self) -> bool:
        return self.request.method in READING_METHODS

    async def run(self, step: Step, arguments: dict[str, Any]) -> Any:
        return await self.request.send(step, self._names(arguments))


class CodeTool(SingleTool):
    kind: Literal["code"] = "code"
    source: str
    """Python that has the parameters as variables. One that was left out is None."""

    @model_validator(mode="after")
    def _runnable(self) -> Self:
        if problem := snippets.problem(self.source):
            raise ValueError(problem)
        self._check_reads(python_needs(self.source), keyword.kwlist)
        return self

    async def run(self, step: Step, arguments: dict[str, Any]) -> Any:
        return (await step.services.sandbox.run(self.source, self._names(arguments))).value


class FlowTool(SingleTool):
    """Its parameter `message` is the flow's message, and any others fill the flow's inputs."""

    kind: Literal["flow"] = "flow"
    flow: str

    def arguments_schema(self) -> dict[str, Any]:
        own = super().arguments_schema()
        if "message" in own["properties"]:
            return own
        fields = {"message": {"type": "string", "description": "The request, in full"}, **own["properties"]}
        return {"type": "object", "properties": fields, "required": ["message", *own.get("required", [])]}

    async def run(self, step: Step, arguments: dict[str, Any]) -> Any:
        return await step.run_flow(self.flow, arguments.pop("message", ""), arguments)
