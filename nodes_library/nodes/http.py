"""The `http` step."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from nodes_library.http_request import HttpRequest
from nodes_library.node import Acting, Catalog, Node, PaletteEntry
from nodes_library.step import Step
from nodes_library.tools.tool import READING_METHODS
from nodes_library.values import shorten


class Http(Acting, HttpRequest, Node):
    """Calls a web address. The output is the answer's body, parsed when it is JSON.

    Each filled-in value is escaped for its place, so quotes, line breaks and `&` arrive as they were written. An
    error status fails the step. A call may take 30 seconds, unless the step has a time limit of its own.
    """

    type_name = "http"
    palette = (
        PaletteEntry(
            "http",
            "HTTP request",
            "language",
            "action",
            "Call a web address or an API",
            {"url": "https://example.com/"},
            "api rest url webhook fetch get post",
        ),
    )

    async def run(self, step: Step) -> Any:
        send = partial(self.send, step, step.names, self.timeout)
        if self.method in READING_METHODS:
            return await send()
        # The rest of an address can be a secret, as a webhook's is.
        site = re.split(r"[/?#]", step.text(self.url).split("://", 1)[-1])[0].rpartition("@")[2]
        return await step.act(f"sending a {self.method} request to {shorten(site)}", send)

    def summary(self) -> str:
        return shorten(f"{self.method} {self.url.split('://', 1)[-1]}")

    def problems(self, catalog: Catalog) -> Iterator[str]:
        return self.request_problems()
