"""An MCP server that runs as a program, whose command comes from the environment and never from the flow."""

import os
import shlex
from typing import Self, cast

from pydantic import Field, model_validator

from builder.standalone.environment import command_variable
from builder.standalone.services import EnvironmentServices
from nodes_library.errors import StepError
from nodes_library.services import Services
from nodes_library.tools.custom.mcp_server import McpServer
from nodes_library.tools.custom.mcp_sessions import Target


class McpProgram(McpServer):
    variables: list[str] = Field(default_factory=list)
    """The environment variables that are passed on to it."""

    @model_validator(mode="after")
    def _reachable(self) -> Self:
        return self

    async def _target(self, services: Services) -> Target:
        environment, variable = cast(EnvironmentServices, services).environment, command_variable(self.name)
        line = environment.get(variable)
        try:
            command = shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line)
        except ValueError:
            command = []
        if not command:
            raise StepError(f"Set {variable} to the command that starts the MCP server '{self.name}'.", final=True)
        values = {name: value for name in self.variables if (value := environment.get(name))}
        return await McpServer._target(self.model_copy(update={"command": command, "environment": values}), services)
