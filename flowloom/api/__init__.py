"""The HTTP API, under /api on the page's port."""

import hmac
from typing import Annotated, Any

from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, ConfigDict
from starlette.exceptions import HTTPException as StarletteHTTPException
from starlette.responses import JSONResponse

from flowloom.flows import Conflict, NotFound
from flowloom.results import RunResult
from flowloom.studio import Studio
from nodes_library.errors import FlowloomError
from storage.database import StorageError

_STATUSES: dict[type[Exception], int] = {NotFound: 404, Conflict: 409, FlowloomError: 422, StorageError: 503}


class RunRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    input: str
    thread: str | None = None
    inputs: dict[str, Any] = {}


def create_api(studio: Studio) -> FastAPI:
    api = FastAPI(title="Flowloom", openapi_url=None)
    bearer = HTTPBearer(auto_error=False)

    async def require_key(given: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)]) -> None:
        key = studio.config.api_key
        if not (key and given and hmac.compare_digest(given.credentials.encode(), key.get_secret_value().encode())):
            message = "Send the header `Authorization: Bearer KEY`, with the key that FLOWLOOM_API_KEY is set to."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})

    @api.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @api.post("/flows/{flow_id}/runs", dependencies=[Depends(require_key)])
    async def run_flow(flow_id: str, body: RunRequest) -> RunResult:
        run_id = await studio.runs.start(flow_id, body.input, thread=body.thread, inputs=body.inputs)
        return await studio.runs.wait(run_id)

    for kind in (*_STATUSES, StarletteHTTPException, RequestValidationError):
        api.add_exception_handler(kind, _as_json)
    return api


async def _as_json(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, StarletteHTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        complaints = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        return JSONResponse({"error": "; ".join(complaints)}, 422)
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    return JSONResponse({"error": str(error)}, status)
