"""Puts the API's routes together, and describes them."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel
from starlette.types import ASGIApp

from builder.problems import FlowProblems
from flowloom.api import completions, flows, links, runs, threads
from flowloom.api.gate import Gate, caller_of
from flowloom.server.doors import HEALTH_PATH
from flowloom.server.json_api import BodyLimit, json_app, refusal
from flowloom.studio import Studio
from nodes_library import limits

_LARGEST_BODY = limits.UPLOAD_BYTES * 4 // 3 + 2 * limits.MB
"""The largest upload in Base64, with its message."""
_HEALTH = {
    "tags": ["Server"],
    "summary": "Health",
    "security": [],
    "responses": {"200": {"description": "Flows can be run."}},
}
_ABOUT = (
    "Every request but health needs the header `Authorization: Bearer KEY`. "
    "Make a key under **Share** in the editor, and enter it under **Authorize** to try requests here."
)


class Refusal(BaseModel):
    error: str


class OpenAIError(BaseModel):
    message: str
    type: str


class OpenAIRefusal(BaseModel):
    error: OpenAIError


def create_app(studio: Studio) -> ASGIApp:
    return Gate(BodyLimit(create_api(), _LARGEST_BODY), studio)


def create_api() -> FastAPI:
    api = json_app(title="Flowloom", version=version("flowloom"), description=_ABOUT)
    api.router.generate_unique_id_function = lambda route: route.name
    for module in (runs, flows, threads, links, completions):
        model = OpenAIRefusal if module is completions else Refusal
        api.include_router(module.router, responses={"4XX": {"model": model, "description": "Why it was refused."}})
    api.add_exception_handler(FlowProblems, _cannot_run)

    @api.get("/api/openapi.json", include_in_schema=False)
    def description() -> dict[str, Any]:
        return describe(api)

    return api


async def _cannot_run(request: Request, problems: Exception) -> Response:
    """A problem's cure can name other flows, so a key to one flow is not told it."""
    limited = (await caller_of(request)).access.flow
    message = "The flow has problems. Open it in the editor to see them." if limited else str(problems)
    return refusal(request.scope["path"], 422, message)


def describe(api: FastAPI) -> dict[str, Any]:
    """The OpenAPI document."""
    document = api.openapi()
    components = {**document["components"], "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}}
    paths = {**document["paths"], HEALTH_PATH: {"get": _HEALTH}}
    return {**document, "paths": paths, "components": components, "security": [{"key": []}]}
