"""The password page, and the cookie that remembers a login."""

import hashlib
import hmac
import math
import time
from collections import deque
from html import escape
from pathlib import Path
from string import Template
from urllib.parse import parse_qs

from itsdangerous import TimestampSigner
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

LOGOUT_PATH = "/logout"

_COOKIE = "flowloom_login"
_LOGIN_SECONDS = 30 * 24 * 3600
_FREE_TRIES = 5
_LONGEST_PAUSE = 300
_MISSES_A_MINUTE = 30
"""From all addresses together, since a guesser may have many."""
_LONGEST_FORM = 4096
_REMEMBERED_CLIENTS = 10_000
_PAGE = Path(__file__).with_name("login.html")


class Login:
    def __init__(self, password: str, master_key: bytes) -> None:
        self._password = password.encode()
        # With the password in the key, changing it ends every login.
        self._signer = TimestampSigner(master_key + self._password, salt="login", digest_method=hashlib.sha256)
        self._misses: dict[str, tuple[int, float]] = {}
        self._last_misses = deque([-math.inf] * _MISSES_A_MINUTE, _MISSES_A_MINUTE)

    def knows(self, connection: HTTPConnection) -> bool:
        return self._signer.validate(connection.cookies.get(_COOKIE, ""), max_age=_LOGIN_SECONDS)

    async def answer(self, request: Request) -> Response:
        """The password page at any address, and the way back to that address once the password is right."""
        if request.url.path == LOGOUT_PATH:
            response = RedirectResponse("/", 303)
            response.delete_cookie(_COOKIE)
            return response
        size = request.headers.get("content-length", "")
        if request.method != "POST" or not size.isdecimal() or int(size) > _LONGEST_FORM:
            return _page(401)
        typed = parse_qs((await request.body()).decode(errors="replace")).get("password", [""])[0]
        if not typed:
            return _page(401)
        client = request.client.host if request.client else ""
        misses, until = self._misses.get(client, (0, 0.0))
        if (pause := max(until, self._last_misses[0] + 60) - time.monotonic()) > 0:
            return _page(429, f"Too many tries. Wait {math.ceil(pause)} seconds.")
        self._misses.pop(client, None)
        if not hmac.compare_digest(typed.encode(), self._password):
            pause = min(2 ** min(misses + 2 - _FREE_TRIES, 10), _LONGEST_PAUSE) if misses + 1 >= _FREE_TRIES else 0
            self._misses[client] = (misses + 1, time.monotonic() + pause)
            self._last_misses.append(time.monotonic())
            if len(self._misses) > _REMEMBERED_CLIENTS:
                del self._misses[next(iter(self._misses))]
            return _page(401, "That is not the password.")
        url = request.url
        response = RedirectResponse("/" + url.path.lstrip("/\\") + (f"?{url.query}" if url.query else ""), 303)
        cookie = self._signer.sign("owner").decode()
        response.set_cookie(_COOKIE, cookie, _LOGIN_SECONDS, secure=url.scheme == "https", httponly=True)
        return response


def _page(status: int, note: str = "") -> Response:
    html = Template(_PAGE.read_text("utf-8")).substitute(note=escape(note))
    return HTMLResponse(html, status, {"Cache-Control": "no-store"})
