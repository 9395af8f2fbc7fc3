"""Prints Langflow's figures of docs/performance.md, in about ten minutes.

    python -m benchmarks.langflow ENVIRONMENT

ENVIRONMENT is a virtual environment with langflow==1.13.0. Langflow looks for updates, so give it no network.
"""

import sys
from functools import partial
from importlib.metadata import distributions
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Page

from benchmarks import shapes
from benchmarks.echo import echo_model
from benchmarks.editor import chromium, opening, work_per_move
from benchmarks.footprint import installed, starting
from benchmarks.langflow.server import Langflow, first_api, second_api
from benchmarks.runs import Figures, first_token, reference, show

_READY = """() => document.querySelector(".react-flow__node [data-testid=generic-node-title-arrangement]")
    && document.querySelector("[data-testid^=playground-btn]")"""


def _drag(page: Page) -> float:
    box = page.locator(".react-flow__node").nth(50).bounding_box()
    assert box
    page.mouse.move(x := box["x"] + box["width"] / 2, y := box["y"] + 3)
    page.mouse.down()
    milliseconds = work_per_move(page, x + 130, y + 300)
    assert page.locator(".react-flow__node").nth(50).bounding_box() != box
    return milliseconds


def _editor(server: Langflow) -> Figures:
    with chromium() as browser:
        for size in (3, 100):
            # Its chat input and output are nodes too.
            page, seconds = opening(browser, f"{server.url}/flow/{server.add(shapes.models(size - 2))}", _READY, 3)
            yield f"editor usable, {size} nodes", seconds, "s"
            if size > 3:
                page.wait_for_timeout(5000)
                yield f"drag with {size} nodes, per mouse move", _drag(page), "ms of the page's work"
            page.context.close()


environment = Path(sys.argv[1]).absolute()
show(installed(list(distributions(path=list(map(str, environment.glob("lib/*/site-packages")))))))
with (
    TemporaryDirectory() as folder,
    echo_model() as model_url,
    Langflow(environment, Path(folder), model_url) as langflow,
):
    show(starting(langflow))
    show(reference(langflow, model_url, [first_api, second_api], times=5))
    streaming = langflow.add(shapes.models(1) | {"stream": True})
    show(first_token(langflow, streaming, partial(first_api, query="?stream=true"), '"event": "token"'))
    show(_editor(langflow))
