"""Stands before every page, socket and API request: checks Host and Origin, and that strangers are logged in.

A request that needs no login is handed straight to its door, so that none can fall through to the editor.
"""

import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from flowloom.config import Config, split_hosts
from flowloom.server.doors import Doors
from flowloom.server.login import LOGOUT_PATH, Login
from nodes_library.errors import FlowloomError

_PAGE_HEADERS = {
    # Nothing is loaded from another host, whatever a model or a flow file puts on the page.
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'self'",
    "Referrer-Policy": "same-origin",
}
_DOOR_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; sandbox",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


def _address(host: str) -> IPv4Address | IPv6Address | None:
    with suppress(ValueError):
        return ip_address(host)
    return None


def is_loopback(host: str) -> bool:
    return address.is_loopback if (address := _address(host)) else host == "localhost"


def require_password_for(host: str, config: Config) -> None:
    if not config.password and (not is_loopback(host) or config.allowed_hosts):
        where = config.allowed_hosts if is_loopback(host) else host or "every address"
        raise FlowloomError(f"Serving on {where} lets other computers in. Set FLOWLOOM_PASSWORD first.")


class Guard:
    def __init__(self, app: ASGIApp, config: Config, host: str, login: Login | None, doors: Doors) -> None:
        self.app, self.login, self.doors = app, login, doors
        self.public = not is_loopback(host)
        self.proxies = set(split_hosts(config.allowed_hosts))
        self.names = self.proxies | ({host.lower(), socket.gethostname().lower()} if self.public else set())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        connection = HTTPConnection(scope)
        door = self.doors.to(scope["path"])
        answer = self._refusal(connection) or door
        if not answer and self.login and (scope["path"] == LOGOUT_PATH or not self.login.knows(connection)):
            answer = await self.login.answer(Request(scope, receive)) if scope["type"] == "http" else Response()
        if answer and scope["type"] == "websocket":
            return await send({"type": "websocket.close", "code": 1008})

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in (_DOOR_HEADERS if door else _PAGE_HEADERS).items():
                    headers.setdefault(name, value)
            await send(message)

        await (answer or self.app)(scope, receive, send_guarded)

    def _refusal(self, connection: HTTPConnection) -> Response | None:
        host, origin = connection.headers.get("host", "").lower(), connection.headers.get("origin")
        remote = connection.client and not is_loopback(connection.client.host)
        if not self.login and (remote or any(name in connection.headers for name in _PROXY_HEADERS)):
            return _no(403, "Flowloom answers other computers only when FLOWLOOM_PASSWORD is set.")
        name = _hostname(f"//{host}")
        # A bare address cannot be made to point elsewhere, as a name can.
        if not (is_loopback(name) or name in self.names or (self.public and _address(name))):
            return _no(400, "Flowloom does not answer to this host name. Add it to FLOWLOOM_ALLOWED_HOSTS.")
        if origin and origin.lower().partition("://")[2] != host and _hostname(origin) not in self.proxies:
            return _no(403, "Requests from other sites are refused.")
        return None


def _hostname(url: str) -> str:
    with suppress(ValueError):
        return urlsplit(url).hostname or ""
    return ""


def _no(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)
