"""The API's reference page. It is one of the editor's pages, and loads nothing from another host."""

import asyncio
from pathlib import Path

from fastapi.openapi.docs import get_swagger_ui_html
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route, Router

from flowloom.api.app import create_api, describe
from flowloom.server.doors import DOCS_PATH
from flowloom.server.downloads import folder_of
from flowloom.studio import Studio

_ASSETS = ("swagger-ui-bundle.js", "swagger-ui.css")


def create_app(_: Studio) -> Router:
    api = create_api()

    async def page(_: Request) -> Response:
        return get_swagger_ui_html(
            openapi_url=f"{DOCS_PATH}/openapi.json",
            title="Flowloom API",
            swagger_js_url=f"{DOCS_PATH}/{_ASSETS[0]}",
            swagger_css_url=f"{DOCS_PATH}/{_ASSETS[1]}",
            swagger_favicon_url="data:,",
            swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True, "defaultModelsExpandDepth": 0},
        )

    async def description(_: Request) -> Response:
        return JSONResponse(await asyncio.to_thread(describe, api))

    def asset(request: Request) -> Response:
        return FileResponse(folder_of("fastapi_offline") / "static" / Path(request.url.path).name)

    assets = [Route(f"{DOCS_PATH}/{name}", asset) for name in _ASSETS]
    return Router([Route(DOCS_PATH, page), Route(f"{DOCS_PATH}/openapi.json", description), *assets])
