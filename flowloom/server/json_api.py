"""What the API and the visitors' pages share: strict JSON in, and every refusal as JSON out."""

import codecs
import json
import math
from collections.abc import Callable, Coroutine, Mapping
from typing import Any

from fastapi import APIRouter, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic_core import from_json
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from flowloom.flows import Conflict, NotFound
from flowloom.server.doors import OPENAI
from flowloom.sharing.conversations import RunFailed
from flowloom.sharing.keys import Forbidden
from nodes_library import limits
from nodes_library.errors import FlowloomError
from nodes_library.values import shorten
from storage.database import StorageError

_MOST_COMPLAINTS = 10
_STATUSES: dict[type[Exception], int] = {
    Forbidden: 403,
    NotFound: 404,
    Conflict: 409,
    RunFailed: 424,
    FlowloomError: 422,
    StorageError: 503,
    ClientDisconnect: 400,
}


class _StrictRequest(Request):
    async def json(self) -> Any:
        """Python's own reader lets through NaN and half characters, which cannot be stored or sent back."""
        try:
            return from_json((await self.body()).removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
        except ValueError as error:
            raise HTTPException(400, f"The body is not valid JSON: {error}.") from None


class _StrictRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def strictly(request: Request) -> Response:
            return await handle(_StrictRequest(request.scope, request.receive))

        return strictly


def json_router(**settings: Any) -> APIRouter:
    return APIRouter(route_class=_StrictRoute, **settings)


def json_app(**settings: Any) -> FastAPI:
    quiet: Any = {"tracing": False, "metrics": False, "logs": False, "auto_configure": False}
    app = FastAPI(openapi_url=None, redirect_slashes=False, telemetry=quiet, **settings)
    for kind in (*_STATUSES, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _as_json)
    return app


def error_body(path: str, status: int, message: str) -> dict[str, Any]:
    if not path.startswith(OPENAI):
        return {"error": message}
    kind = "server_error" if status == 424 or status >= 500 else "invalid_request_error"
    return {"error": {"message": message, "type": kind, "param": None, "code": None}}


def refusal(path: str, status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    status = 400 if status == 422 and path.startswith(OPENAI) else status
    return Response(json.dumps(error_body(path, status, message)), status, headers, "application/json")


async def _as_json(request: Request, error: Exception) -> Response:
    path = request.scope["path"]
    if isinstance(error, HTTPException):
        return refusal(path, error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError):
        if isinstance(error.body, bytes) and "json" not in request.headers.get("content-type", ""):
            return refusal(path, 415, "Send the body as JSON, with the header `Content-Type: application/json`.")
        first = error.errors()[:_MOST_COMPLAINTS]
        return refusal(path, 422, "; ".join(f"{shorten('.'.join(map(str, e['loc'])))}: {e['msg']}" for e in first))
    if (seconds := getattr(error, "retry_after", None)) is not None:
        return refusal(path, 429, str(error), {"Retry-After": str(math.ceil(seconds))})
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            return refusal(path, status, str(error))
    return refusal(path, 500, "Flowloom hit an unexpected error. Its log has the details.")


class BodyLimit:
    """Refuses a body that says it is too large before any of it is read, and any other once it has grown so."""

    def __init__(self, app: ASGIApp, most_bytes: int) -> None:
        self.app, self.most_bytes = RequestBodyLimitMiddleware(app, most_bytes), most_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app: ASGIApp = self.app
        if (size := Headers(scope=scope).get("content-length", "")).isdecimal() and int(size) > self.most_bytes:
            app = refusal(scope["path"], 413, f"The request is past the limit of {self.most_bytes / limits.MB:.2g} MB.")
        await app(scope, receive, send)
