"""The parts of the server that check a credential of their own. Every other address is the editor's."""

from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import ASGIApp

from flowloom.server.lazy import Lazy
from flowloom.sharing.links import LINK_PATH
from flowloom.studio import Studio

HEALTH_PATH = "/api/health"
DOCS_PATH = "/api/docs"
OPENAI = "/v1/"


class Doors:
    def __init__(self, studio: Studio) -> None:
        self._api = Lazy("flowloom.api.app", studio)
        self._mcp = Lazy("flowloom.api.mcp_tools", studio)
        self._visitors = Lazy("flowloom.server.visitors.routes", studio)

    def to(self, path: str) -> ASGIApp | None:
        if path == HEALTH_PATH:
            return JSONResponse({"status": "ok"})
        if path.startswith(("/api/", OPENAI)):
            return None if f"{path}/".startswith(f"{DOCS_PATH}/") else self._api
        if path.rstrip("/") == "/mcp":
            return self._mcp
        return self._visitors if path.startswith(LINK_PATH) else None


def docs_routes(studio: Studio) -> list[Route]:
    """A browser cannot send a key to open a page, so the API's reference is behind the editor's login."""
    docs = Lazy("flowloom.api.docs", studio)
    return [Route(DOCS_PATH, docs), Route(f"{DOCS_PATH}/{{name}}", docs)]
