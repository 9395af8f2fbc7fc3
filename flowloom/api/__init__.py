"""The HTTP API, under /api and /v1 on the page's port."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel

from flowloom.api import completions, flows, links, runs, threads
from flowloom.api.gate import HEALTH_PATH
from flowloom.server.json_api import json_app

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


def create_api() -> FastAPI:
    """It expects a `Gate` before it."""
    api = json_app(title="Flowloom", version=version("flowloom"), description=_ABOUT)
    api.router.generate_unique_id_function = lambda route: route.name
    for module in (runs, flows, threads, links, completions):
        refusal = OpenAIRefusal if module is completions else Refusal
        api.include_router(module.router, responses={"4XX": {"model": refusal, "description": "Why it was refused."}})

    @api.get(HEALTH_PATH, tags=["Server"], openapi_extra={"security": []})
    async def health() -> dict[str, str]:
        """Answers once flows can be run."""
        return {"status": "ok"}

    @api.get("/api/openapi.json", include_in_schema=False)
    def description() -> dict[str, Any]:
        return describe(api)

    return api


def describe(api: FastAPI) -> dict[str, Any]:
    """The OpenAPI document."""
    document = api.openapi()
    components = {**document["components"], "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}}
    return {**document, "components": components, "security": [{"key": []}]}
