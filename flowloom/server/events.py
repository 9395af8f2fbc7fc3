"""The stream of a run's events, which lights up the canvas."""

import asyncio
from collections.abc import AsyncGenerator

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from flowloom.server.streams import EventStream, event
from flowloom.studio import Studio

_PATH = "/page/runs/{run_id}/events"
_PAUSE_SECONDS = 0.08
"""The canvas is drawn for each message, so what happens in the meantime goes into one."""


def events_url(run_id: str, attempt: int) -> str:
    """The address changes with each resume, which makes the canvas listen again."""
    return f"{_PATH.format(run_id=run_id)}?attempt={attempt}"


def events_route(studio: Studio) -> Route:
    async def stream(run_id: str) -> AsyncGenerator[str, None]:
        async for events in studio.runs.watch(run_id):
            if drawn := [each for each in events if each["type"] in ("step", "end")]:
                yield event(drawn)
                await asyncio.sleep(_PAUSE_SECONDS)

    async def endpoint(request: Request) -> Response:
        run_id = request.path_params["run_id"]
        if not await studio.database.call(studio.history.runs.get, run_id):
            return JSONResponse({"error": "There is no such run."}, 404)
        return EventStream(stream(run_id))

    return Route(_PATH, endpoint)
