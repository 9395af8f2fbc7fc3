"""The stream of a run's events, which lights up the canvas."""

import json
from collections.abc import AsyncIterator

from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from flowloom.studio import Studio

_PATH = "/page/runs/{run_id}/events"


def events_url(run_id: str, attempt: int) -> str:
    """The address changes with each resume, which makes the canvas listen again."""
    return f"{_PATH.format(run_id=run_id)}?attempt={attempt}"


def events_route(studio: Studio) -> Route:
    async def stream(run_id: str) -> AsyncIterator[str]:
        async for events in studio.runs.watch(run_id):
            if drawn := [event for event in events if event["type"] in ("step", "end")]:
                yield f"data: {json.dumps(drawn)}\n\n"

    async def endpoint(request: Request) -> Response:
        run_id = request.path_params["run_id"]
        if not await studio.database.call(studio.history.runs.get, run_id):
            return JSONResponse({"error": "There is no such run."}, 404)
        headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        return StreamingResponse(stream(run_id), media_type="text/event-stream", headers=headers)

    return Route(_PATH, endpoint)
