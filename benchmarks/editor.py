"""Times the editor in headless Chromium at 1920 by 1080, with an empty cache."""

import os
import shutil
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks import shapes
from benchmarks.runs import Figures
from tests.support.canvas import Canvas

_MOVES = 100

_TIME_A_DROP = """board => { window.dropTime = new Promise(done => {
  window.addEventListener("pointerup", event => {
    const watcher = new MutationObserver(() => {
      if (board.querySelector(".card[data-selected][data-step^=text]")?.dataset.step === before) return;
      watcher.disconnect();
      requestAnimationFrame(() => done(performance.now() - event.timeStamp));
    });
    const before = board.querySelector(".card[data-selected][data-step^=text]")?.dataset.step;
    watcher.observe(board, {childList: true, subtree: true});
  }, {once: true, capture: true});
})}"""

_READY = """() => document.querySelector("[data-testid=stChatInputTextArea]") && [...document.querySelectorAll("*")]
    .some(each => each.shadowRoot?.querySelector(".board[data-ready] .card"))"""
"""Usable means that the cards are drawn in place and the chat box is there."""


@contextmanager
def chromium() -> Iterator[Browser]:
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as browser:
        yield browser


def editor(server: Any) -> Figures:
    with chromium() as browser:
        for size in (3, 100, 500):
            page, seconds = opening(browser, f"{server.url}/?flow={server.add(shapes.models(size))}", _READY, 5)
            yield f"editor usable, {size} nodes", seconds, "s"
            if size > 3:
                yield f"drag with {size} nodes, per mouse move", _drag(page), "ms of the page's work"
                yield f"a drop is drawn, {size} nodes", statistics.median(_drop(page) for _ in range(15)), "ms"
            page.context.close()


def opening(browser: Browser, url: str, ready: str, times: int) -> tuple[Page, float]:
    """The last page, still open, and the median of the seconds until the JavaScript function `ready` held."""
    taken = []
    for left in reversed(range(times)):
        page = browser.new_context(viewport={"width": 1920, "height": 1080}).new_page()
        began = time.perf_counter()
        page.goto(url, wait_until="commit")
        page.wait_for_function(ready, polling=25, timeout=300_000)
        taken.append(time.perf_counter() - began)
        if left:
            page.context.close()
    return page, statistics.median(taken)


def work_per_move(page: Page, x: float, y: float) -> float:
    """The milliseconds that the page works for each small move of the mouse on the way there."""
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable")

    def busy() -> float:
        metrics = tools.send("Performance.getMetrics")["metrics"]
        return float(next(each["value"] for each in metrics if each["name"] == "TaskDuration"))

    before = busy()
    page.mouse.move(x, y, steps=_MOVES)
    return (busy() - before) / _MOVES * 1000


def _drag(page: Page) -> float:
    canvas = Canvas(page)
    canvas.hold(canvas.entry("template"), (700, 200))
    milliseconds = work_per_move(page, 830, 1000)
    page.keyboard.press("Escape")
    page.mouse.up()
    return milliseconds


def _drop(page: Page) -> float:
    canvas = Canvas(page)
    canvas.hold(canvas.entry("template"), canvas.before("m1"))
    canvas.board.evaluate(_TIME_A_DROP)
    page.mouse.up()
    milliseconds = float(page.evaluate("window.dropTime"))
    canvas.settle()
    page.wait_for_timeout(500)
    return milliseconds
