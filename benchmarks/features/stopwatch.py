"""Times the page inside the browser: from the last press of the mouse or a key, until its result is drawn."""

from collections.abc import Callable

from playwright.sync_api import Page

from tests.support.page import redrawn

_NOTE_PRESSES = """window.pressed = 0;
for (const kind of ["pointerup", "keydown", "change"])
  addEventListener(kind, event => { window.pressed = event.timeStamp }, true);"""

_UNTIL_DRAWN = """([selector, words]) => new Promise((done, fail) => {
  const roots = () => [document, ...[...document.querySelectorAll("[data-testid=stBidiComponentIsolated], iframe")]
    .map(host => host.shadowRoot ?? host.contentDocument).filter(Boolean)];
  const shown = () => roots().some(root => [...root.querySelectorAll(selector)]
    .some(each => !each.closest("[data-stale=true]") && (each.value ?? each.textContent).includes(words)));
  const look = () => {
    if (shown()) requestAnimationFrame(() => done(performance.now() - window.pressed));
    else if (performance.now() - window.pressed > 120000) fail(new Error(`No "${words}" in ${selector}`));
    else setTimeout(look, 15);
  };
  look();
})"""


class Stopwatch:
    def __init__(self, page: Page) -> None:
        self.page = page
        page.add_init_script(_NOTE_PRESSES)

    def until(self, selector: str, words: str = "") -> float:
        """The seconds since the last press, or since the page began to load, once such an element has the words."""
        seconds = float(self.page.evaluate(_UNTIL_DRAWN, [selector, words])) / 1000
        redrawn(self.page)
        self.page.wait_for_timeout(300)
        return seconds

    def download(self, press: Callable[[], None]) -> float:
        with self.page.expect_download():
            press()
        return float(self.page.evaluate("performance.now() - window.pressed")) / 1000
