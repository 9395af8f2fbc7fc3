"""The parts of the server that check a credential of their own. Every other address is the editor's."""

from starlette.types import ASGIApp

from flowloom.api import create_api
from flowloom.api.docs import DOCS_PATH
from flowloom.api.gate import Gate
from flowloom.server.json_api import OPENAI, BodyLimit
from flowloom.server.lazy import Lazy
from flowloom.sharing.links import LINK_PATH
from flowloom.studio import Studio
from nodes_library import limits

_MCP_PATH = "/mcp"
_LARGEST_BODY = limits.UPLOAD_BYTES * 4 // 3 + 2 * limits.MB
"""The largest upload in Base64, with its message."""
_LARGEST_FROM_VISITORS = limits.MB // 4


class Doors:
    def __init__(self, studio: Studio) -> None:
        self.api = create_api()
        self._api = Gate(BodyLimit(self.api, _LARGEST_BODY), studio)
        self._mcp = Gate(Lazy("flowloom.api.mcp_tools", studio), studio)
        self._visitors = BodyLimit(Lazy("flowloom.server.visitors.routes", studio), _LARGEST_FROM_VISITORS)

    def to(self, path: str) -> ASGIApp | None:
        if path.startswith(("/api/", OPENAI)):
            return None if f"{path}/".startswith(f"{DOCS_PATH}/") else self._api
        if path.rstrip("/") == _MCP_PATH:
            return self._mcp
        return self._visitors if path.startswith(LINK_PATH) else None
