"""Stands before the API and the MCP endpoint. No body is read until the request has shown a key."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from flowloom.server.json_api import refusal
from flowloom.sharing.keys import Access, Keys
from flowloom.studio import Studio
from storage.database import StorageError
from storage.runs import StoredRun

_CALLER = "flowloom.caller"
_HOW = "Send the header `Authorization: Bearer KEY`. Make a key under Share on the page, or set FLOWLOOM_API_KEY."


@dataclass(frozen=True)
class Caller:
    studio: Studio
    access: Access

    def flow(self, reference: str, thread: str | None = None) -> str:
        """The id of a flow that the key reaches. It blocks."""
        self.access.check(reference, thread)
        return self.studio.flows.resolve(reference).id

    async def run(self, run_id: str) -> StoredRun:
        return self.access.checked(await self.studio.database.call(self.studio.history.runs.get, run_id))


async def caller_of(request: Request) -> Caller:
    caller: Caller = request.scope[_CALLER]
    return caller


async def _owner(request: Request) -> Studio:
    caller = await caller_of(request)
    caller.access.require_all()
    return caller.studio


AnyKey = Annotated[Caller, Depends(caller_of)]
FullKey = Annotated[Studio, Depends(_owner)]


class Gate:
    def __init__(self, app: ASGIApp, studio: Studio) -> None:
        self.app, self.studio = app, studio
        self.keys = studio.part(Keys)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (await self._refusal(scope) or self.app)(scope, receive, send)

    async def _refusal(self, scope: Scope) -> Response | None:
        path, headers = scope["path"], Headers(scope=scope)
        scheme, _, key = headers.get("authorization", "").partition(" ")
        try:
            access = await self.keys.access(key.strip()) if scheme.lower() == "bearer" else None
        except StorageError:
            return refusal(path, 503, "The database cannot be reached. Try again.")
        if not access:
            wrong = "This key is wrong or revoked. " if key else ""
            return refusal(path, 401, wrong + _HOW, {"WWW-Authenticate": "Bearer"})
        scope[_CALLER] = Caller(self.studio, access)
        return None
