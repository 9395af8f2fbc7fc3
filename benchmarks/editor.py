"""Times the editor in headless Chromium at 1920 by 1080, with an empty cache."""

import os
import shutil
import statistics
import time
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


def editor(server: Any) -> Figures:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"))
        for size in (3, 100, 500):
            url = f"{server.url}/?flow={server.add(shapes.models(size))}"
            loads = []
            for _ in range(5):
                page, seconds = _open(browser, url)
                loads.append(seconds)
                if len(loads) < 5:
                    page.context.close()
            yield f"editor usable, {size} nodes", statistics.median(loads), "s"
            if size > 3:
                yield f"drag with {size} nodes, per mouse move", _drag(page), "ms of the page's work"
                yield f"a drop is drawn, {size} nodes", statistics.median(_drop(page) for _ in range(7)), "ms"
            page.context.close()
        browser.close()


def _open(browser: Browser, url: str) -> tuple[Page, float]:
    """Usable means that the cards are drawn in place and the chat box is there."""
    page = browser.new_context(viewport={"width": 1920, "height": 1080}).new_page()
    began = time.perf_counter()
    page.goto(url, wait_until="commit")
    ready = """() => document.querySelector("[data-testid=stChatInputTextArea]") && [...document.querySelectorAll("*")]
        .some(each => each.shadowRoot?.querySelector(".board[data-ready] .card"))"""
    page.wait_for_function(ready, polling=25)
    return page, time.perf_counter() - began


def _drag(page: Page) -> float:
    canvas, tools = Canvas(page), page.context.new_cdp_session(page)
    tools.send("Performance.enable")

    def busy() -> float:
        return float(
            next(m["value"] for m in tools.send("Performance.getMetrics")["metrics"] if m["name"] == "TaskDuration")
        )

    canvas.hold(canvas.entry("template"), (700, 200))
    before = busy()
    page.mouse.move(830, 1000, steps=_MOVES)
    taken = busy() - before
    page.keyboard.press("Escape")
    page.mouse.up()
    return taken / _MOVES * 1000


def _drop(page: Page) -> float:
    canvas = Canvas(page)
    canvas.hold(canvas.entry("template"), canvas.before("m1"))
    canvas.board.evaluate(_TIME_A_DROP)
    page.mouse.up()
    milliseconds = float(page.evaluate("window.dropTime"))
    canvas.settle()
    page.wait_for_timeout(500)
    return milliseconds
