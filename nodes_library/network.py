"""The one HTTP client through which flows reach the network."""

import asyncio
import json as jsonlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from email.message import Message
from mimetypes import guess_extension
from typing import Any

import httpx2

from nodes_library import limits, secret_use
from nodes_library.addresses import GuardedTransport
from nodes_library.connection import Connection
from nodes_library.errors import StepError, Unanswered
from nodes_library.step import Step
from nodes_library.values import shorten

SECONDS = 30.0
REDIRECTS = 10
HEADERS = {"User-Agent": "Flowloom", "Accept": "*/*", "Accept-Encoding": "gzip, deflate"}
OWN_HEADERS = ("host", "content-length", "transfer-encoding")
"""These follow from the address and the body. Another Host could steer a secret to a neighbouring site."""

CURES = {
    401: " Check the secret that it is called with.",
    403: " Check the secret that it is called with, and what that allows.",
    404: " Check the address.",
    429: " It is being called too often; try again later.",
}


@dataclass(frozen=True)
class Reply:
    status: int
    url: str
    media_type: str
    charset: str | None
    content: bytes
    """As it came. Use `text` or `value` where a secret was sent, since they hide it."""
    secrets: tuple[Connection, ...] = ()
    disposition: str = ""
    """The Content-Disposition header, which may name a file."""

    @property
    def text(self) -> str:
        return str(secret_use.mask(self._decoded(), self.secrets))

    @property
    def is_file(self) -> bool:
        known = self.media_type.startswith(("application/pdf", "image/", "audio/", "video/")) and self.content
        return bool(known) or self.content.startswith(b"%PDF-") or (b"\0" in self.content and "\0" in self._decoded())

    async def output(self, step: Step) -> Any:
        """The body as a step's output: its value, or for a file its descriptor."""
        return await asyncio.to_thread(self._stored, step) if self.is_file else self.value()

    def _stored(self, step: Step) -> Any:
        header = Message()
        header["Content-Disposition"] = self.disposition
        name = header.get_filename() or httpx2.URL(self.url).path.rpartition("/")[2] or "download"
        name += "" if "." in name else guess_extension(self.media_type) or ""
        name, content = secret_use.mask([name, self.content.decode("latin-1")], self.secrets)
        return step.services.files.make(content.encode("latin-1"), name, self.media_type or "application/octet-stream")

    def value(self) -> Any:
        """The body, parsed when it is JSON."""
        if self.is_file:
            raise StepError(f"The answer is a file ({self.media_type or 'of unknown type'}), not text.", final=True)
        text = self._decoded()
        try:
            if self.media_type.endswith("json") or text.lstrip().startswith(("{", "[")):
                return secret_use.mask(jsonlib.loads(text, parse_constant=lambda _: None), self.secrets)
        except (ValueError, RecursionError):
            pass
        return self.text

    def _decoded(self) -> str:
        return httpx2.Response(
            200, content=self.content, headers={"Content-Type": f"text/plain; charset={self.charset or 'utf-8'}"}
        ).text.removeprefix("\ufeff")


class Network:
    """Keeps connections open between calls, and nothing else: no cookies and no proxy from the environment."""

    def __init__(self, private_hosts: Iterable[str] = ()) -> None:
        hosts = private_hosts.split(",") if isinstance(private_hosts, str) else private_hosts
        self.transport = GuardedTransport(hosts)

    async def request(
        self,
        method: str,
        url: str,
        *,
        query: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        json: Any = None,
        form: Mapping[str, Any] | None = None,
        body: str | None = None,
        secret: Connection | None = None,
        secret_query: str | None = None,
        seconds: float | None = None,
        most_bytes: int = limits.OUTPUT_BYTES,
    ) -> Reply:
        """The answer, after redirects. An error status, like any other failure, raises `StepError`.

        `secret` travels in its header, or in the query parameter `secret_query`.
        """
        address, seconds = parse_url(url), seconds or SECONDS
        secrets = (secret,) if secret else ()
        try:
            sent = httpx2.Headers(HEADERS, encoding="utf-8")
            sent.update(_checked(headers or {}))
            address = address.copy_merge_params(query) if query else address
            request = httpx2.Request(method, address, headers=sent, json=json, data=form, content=body)
            if secret:
                secret_use.require_covered(secret, address)
            async with asyncio.timeout(seconds):
                return _accepted(await self._follow(request, secret, secret_query, most_bytes))
        except TimeoutError:
            failure: StepError = Unanswered(
                f"{address.host} did not answer within the time limit of {seconds:g} seconds."
            )
        except httpx2.ConnectError as error:
            why = "Its certificate is not trusted" if "CERTIFICATE" in str(error) else "Check that it is running"
            failure = StepError(f"Could not connect to {address.netloc.decode()}. {why}, and check the address.")
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            failure = Unanswered(f"The call to {address.host} broke off: {str(error) or 'the connection was closed'}")
        except StepError as error:
            failure = error
        kind = Unanswered if isinstance(failure, Unanswered) else StepError
        raise kind(secret_use.mask(str(failure), secrets), final=failure.final)

    async def aclose(self) -> None:
        await self.transport.aclose()

    async def _follow(
        self, request: httpx2.Request, secret: Connection | None, secret_query: str | None, most_bytes: int
    ) -> Reply:
        secrets = (secret,) if secret else ()
        for _ in range(REDIRECTS + 1):
            response = await self.transport.handle_async_request(_signed(request, secret, secret_query))
            try:
                if not response.has_redirect_location:
                    media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
                    content = await _read(response, request.url.host, most_bytes)
                    url = secret_use.mask(str(request.url), secrets)
                    charset, disposition = response.charset_encoding, response.headers.get("Content-Disposition", "")
                    return Reply(response.status_code, url, media_type, charset, content, secrets, disposition)
            finally:
                await response.aclose()
            request = _redirected(request, response)
            if secret and not secret_use.covers(secret, request.url):
                if secret_use.mask(str(request.url), secrets) != str(request.url):
                    raise StepError(f"A redirect would have passed the secret on to {request.url.host}.", final=True)
                secret = None
        raise StepError(f"{request.url.host} redirected more than {REDIRECTS} times. Check the address.", final=True)


def parse_url(text: str) -> httpx2.URL:
    try:
        url = httpx2.URL(text.strip())
        usable = url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 65536
    except (httpx2.InvalidURL, UnicodeError):
        usable = False
    if not usable:
        raise StepError(f"'{shorten(text)}' is not a web address. Start it with https:// or http://.", final=True)
    if url.userinfo:
        raise StepError(f"The address of {url.host} holds a password. Store that as a secret instead.", final=True)
    return url


def _checked(headers: Mapping[str, str]) -> httpx2.Headers:
    for name, value in headers.items():
        if not name.isascii() or not name.replace("-", "").replace("_", "").replace(".", "").isalnum():
            raise StepError(f"'{shorten(name)}' cannot name a header. Use letters, digits and -.", final=True)
        if any(letter in value.strip() for letter in "\r\n\0"):
            raise StepError(f"The header '{name}' cannot hold a line break. Send that text in the body.", final=True)
    kept = {name: value.strip() for name, value in headers.items() if name.lower() not in OWN_HEADERS}
    return httpx2.Headers(kept, encoding="utf-8")


def _signed(request: httpx2.Request, secret: Connection | None, secret_query: str | None) -> httpx2.Request:
    url, headers = request.url, request.headers.copy()
    if secret and (name := secret_query or secret_use.parameter(secret)):
        url = url.copy_set_param(name, secret.key.get_secret_value().strip())
    elif secret:
        headers.update(secret_use.header(secret))
    return httpx2.Request(request.method, url, headers=headers, content=request.content)


def _redirected(request: httpx2.Request, response: httpx2.Response) -> httpx2.Request:
    url = parse_url(str(request.url.join(response.headers["Location"])))
    as_get = response.status_code == 303 or (response.status_code in (301, 302) and request.method == "POST")
    # Another site gets none of the flow's own headers, any of which may be a key.
    names = request.headers if secret_use.same_origin(url, request.url) else [*HEADERS, "Content-Type"]
    dropped = (*OWN_HEADERS, "content-type") if as_get else OWN_HEADERS
    kept = {name: request.headers[name] for name in names if name in request.headers and name.lower() not in dropped}
    headers = httpx2.Headers(kept, encoding="utf-8")
    if as_get:
        return httpx2.Request("GET", url, headers=headers)
    return httpx2.Request(request.method, url, headers=headers, content=request.content)


async def _read(response: httpx2.Response, host: str, most_bytes: int) -> bytes:
    content = bytearray()
    async for piece in response.aiter_bytes():
        content += piece
        if len(content) > most_bytes:
            raise StepError(f"The answer from {host} is over the limit of {most_bytes / limits.MB:g} MB.", final=True)
    return bytes(content)


def _accepted(reply: Reply) -> Reply:
    if reply.status < 400:
        return reply
    said = "" if reply.media_type == "text/html" else shorten(reply.text, 300)
    status = f"{reply.status} {httpx2.codes.get_reason_phrase(reply.status)}".strip()
    raise StepError(
        f"{httpx2.URL(reply.url).host} answered {status}.{CURES.get(reply.status, '')}"
        + (f" It said: {said}" if said else ""),
        final=reply.status < 500 and reply.status not in (408, 425, 429),
    )
