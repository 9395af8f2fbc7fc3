"""The HTTP side of a model connection. This is the only place that sees its key."""

import asyncio
import json
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import quote

import httpx2

from nodes_library import limits
from nodes_library.connection import Connection
from nodes_library.models.failures import ModelError, Refusal, Refused, refusal_from
from nodes_library.models.presets import PRESETS, preset_for
from nodes_library.models.reading import Reader
from nodes_library.values import shorten

CONNECT_SECONDS = 10
SILENCE_SECONDS = 600
"""A local model may read a long prompt for minutes before its first word."""
ANSWER_SECONDS = 1800
STREAM_BYTES = 10 * limits.OUTPUT_BYTES
"""Each word comes in an envelope many times its size."""


def new_client() -> httpx2.AsyncClient:
    """Follows no redirect, and uses the system's proxy except for this computer."""
    return httpx2.AsyncClient(
        timeout=httpx2.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS),
        limits=httpx2.Limits(max_connections=1000, max_keepalive_connections=100, keepalive_expiry=30),
        mounts=dict.fromkeys(("all://localhost", "all://127.0.0.1", "all://[::1]")),
        follow_redirects=False,
    )


class Endpoint:
    def __init__(self, connection: Connection, client: httpx2.AsyncClient) -> None:
        self.connection, self.name = connection, connection.name
        self._client = client
        self._key = connection.key.get_secret_value().strip()
        if not re.fullmatch(r"[ -~]*", self._key):
            raise ModelError(
                f"The key of the connection '{self.name}' has a line break or another character that keys do not "
                "have. Copy it again.",
                final=True,
            )
        base = _base_url(connection)
        root = base.path.rstrip("/").removesuffix("/chat/completions")
        self._urls = {
            path: base.copy_with(path=f"{root}/{path}") for path in ("chat/completions", "responses", "models")
        }
        self._headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        self.preset = preset_for(connection)
        self.host = base.netloc.decode()
        self.url = self._hide_key(f"{base.scheme}://{self.host}{root}")

    async def post(self, path: str, body: dict[str, Any], reader: Reader) -> None:
        """Send a request and feed its reply to `reader`. Raises `Refusal`. Cancelling closes the request."""
        content = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        headers = {**self._headers, "Content-Type": "application/json"}
        try:
            async with self._client.stream("POST", self._urls[path], content=content, headers=headers) as response:
                await self._read(response, reader)
        except Refusal as refusal:
            failure = refusal
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            failure = Refusal("unreachable", str(error))
        except (httpx2.TimeoutException, TimeoutError):
            failure = Refusal("slow")
        except httpx2.HTTPError:
            failure = Refusal("down", "The answer broke off.")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            failure = Refusal("address", "What came back is not a chat model's answer.")
        else:
            return
        raise Refusal(failure.kind, shorten(self._hide_key(failure.said), 400), failure.wait)

    async def models(self) -> list[str]:
        """The names that the endpoint lists, or none if it does not say."""
        headers = self._headers
        if self.preset is PRESETS["anthropic"]:
            headers = {"x-api-key": self._key, "anthropic-version": "2023-06-01"}
        with suppress(httpx2.HTTPError, ValueError, LookupError, TypeError, AttributeError):
            listed = (await self._client.get(self._urls["models"], headers=headers, timeout=CONNECT_SECONDS)).json()
            return sorted({model["id"].removeprefix("models/") for model in listed["data"]})
        return []

    def explain(self, refusal: Refusal, model: str) -> Refused:
        return Refused(refusal, name=self.name, host=self.host, url=self.url, model=model)

    async def _read(self, response: httpx2.Response, reader: Reader) -> None:
        if 300 <= response.status_code < 400:
            target = response.url.join(response.headers.get("location", "")).copy_with(query=None, userinfo=b"")
            raise Refusal("address", f"It redirects to {target}, and a key is never sent on to another address.")
        done = False
        try:
            async with asyncio.timeout(ANSWER_SECONDS) as limit:
                if response.is_success and "event-stream" in response.headers.get("content-type", "").lower():
                    async for event in httpx2.EventSource(response, limits.OUTPUT_BYTES):
                        if event.data == "[DONE]":
                            # Reading on to the end keeps the socket for the next request, if the end comes soon.
                            done = True
                            limit.reschedule(asyncio.get_running_loop().time() + 0.25)
                        elif event.data and not done:
                            reader.read(json.loads(event.data))
                        _check_size(response, STREAM_BYTES)
                else:
                    reader.read(await self._whole(response))
                    done = True
        except (TimeoutError, httpx2.TransportError):
            if not done:
                raise
        if not (done or reader.finish):
            raise Refusal("down", "The answer broke off.")
        if not reader.begun:
            raise Refusal("address", "What came back is not a chat model's answer.")

    async def _whole(self, response: httpx2.Response) -> Any:
        pieces = []
        async for piece in response.aiter_text():
            pieces.append(piece)
            _check_size(response, limits.OUTPUT_BYTES)
        body: Any = "".join(pieces)
        if response.is_success:
            return json.loads(body)
        try:
            body = json.loads(body)
        except ValueError:
            body = f"HTTP {response.status_code}" if body.lstrip().startswith("<") else body
        wait = _asked_wait(response.headers)
        raise refusal_from(response.status_code, body, wait, quota_passes=self.preset.quota_passes)

    def _hide_key(self, text: str) -> str:
        """Providers quote a wrong key whole, in part, or with stars in the middle."""
        if not self._key:
            return text
        if len(self._key) < 8:
            return re.sub(rf"(?<!\w){re.escape(self._key)}(?!\w)", "[key]", text)
        for spelling in (self._key, quote(self._key, safe="")):
            text = text.replace(spelling, "[key]")
        signs = {"***", *(self._key[start : start + 8] for start in range(len(self._key) - 7))}
        words = text[:4000].split()
        return " ".join("[key]" if any(sign in word for sign in signs) else word for word in words)


def _base_url(connection: Connection) -> httpx2.URL:
    with suppress(httpx2.InvalidURL):
        url = httpx2.URL(connection.base_url.strip())
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16:
            return url
    raise ModelError(
        f"The address of the connection '{connection.name}' is not a web address. "
        "It should look like https://api.openai.com/v1 or http://localhost:11434/v1.",
        final=True,
    )


def _check_size(response: httpx2.Response, most: int) -> None:
    if response.num_bytes_downloaded > most:
        raise ModelError(
            "The model's answer went on past the size limit. Set 'Longest answer' on the step.", final=True
        )


def _asked_wait(headers: httpx2.Headers) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None
