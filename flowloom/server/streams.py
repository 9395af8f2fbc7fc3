"""Server-sent events that get through proxies."""

import asyncio
import json
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Any

from starlette.responses import StreamingResponse
from starlette.types import Send

_SIGN_OF_LIFE_SECONDS = 15


def event(data: Any) -> str:
    return f"data: {json.dumps(data)}\n\n"


class EventStream(StreamingResponse):
    def __init__(self, events: AsyncGenerator[str, None]) -> None:
        headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        super().__init__(events, media_type="text/event-stream", headers=headers)
        self._events = events

    async def stream_response(self, send: Send) -> None:
        async def keep_open() -> None:
            with suppress(OSError):
                while True:
                    await asyncio.sleep(_SIGN_OF_LIFE_SECONDS)
                    await send({"type": "http.response.body", "body": b":\n\n", "more_body": True})

        ticking = asyncio.create_task(keep_open())
        try:
            async with aclosing(self._events):
                await super().stream_response(send)
        finally:
            ticking.cancel()
