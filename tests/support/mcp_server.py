"""A real MCP server. Run with no argument it speaks over its pipes; with a port, over streamable HTTP."""

import os
import sys

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("weaving", log_level="CRITICAL")


@server.tool(name="count.threads")
def count_threads(width: int, per_cm: int | None = None) -> int:
    """Count the warp threads for a cloth."""
    if width < 0:
        raise ToolError("A width cannot be negative.")
    return width * (per_cm or 10)


@server.tool()
def about(context: Context) -> dict[str, object]:
    """Describe this process and the request."""
    request = context.request_context.request
    return {"pid": os.getpid(), "environment": dict(os.environ), "headers": dict(request.headers) if request else {}}


@server.tool()
async def stall() -> str:
    """Never answer."""
    await anyio.sleep_forever()


@server.tool()
def crash() -> str:
    """End without an answer."""
    os._exit(1)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        server.run("streamable-http", port=int(sys.argv[1]))
    else:
        server.run()
