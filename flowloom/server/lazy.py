"""A part of the server that is loaded by its first request, to keep start-up quick and small."""

import asyncio
from importlib import import_module

from starlette.types import ASGIApp, Receive, Scope, Send

from flowloom.studio import Studio


class Lazy:
    def __init__(self, module: str, studio: Studio) -> None:
        """The module has a function `create_app(studio)`."""
        self.module, self.studio = module, studio
        self._app: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._app is None:
            module = await asyncio.to_thread(import_module, self.module)
            self._app = self._app or module.create_app(self.studio)
        await self._app(scope, receive, send)
