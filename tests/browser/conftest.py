"""Chromium, and a real server for it to open."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.model_server import ModelServer
from tests.support.server import Server, model_settings

PATIENCE_MS = 30_000

# Playwright scrolls to a button inside an expander that is still opening, and the button then slides from under it.
OPEN_AT_ONCE = """HTMLDetailsElement.prototype.animate = function (frames) {
  return Element.prototype.animate.call(this, frames, {duration: 0});
}"""


def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.browser)
            # In mid-redraw Streamlit shows an element beside its replacement, which Playwright does not wait out.
            item.add_marker(pytest.mark.flaky(reruns=2, only_rerun="strict mode violation"))


@pytest.fixture(scope="module")
def browser():
    """Per module, because Playwright keeps an event loop running that async tests cannot share."""
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"))
        yield launched
        launched.close()


@pytest.fixture
def context(browser):
    """Fails the test if a page throws, or asks any host but the test's own for something."""
    faults = []
    opened = browser.new_context(
        viewport={"width": 1366, "height": 768}, permissions=["clipboard-read", "clipboard-write"]
    )
    opened.set_default_timeout(PATIENCE_MS)
    opened.add_init_script(OPEN_AT_ONCE)
    opened.on("weberror", lambda error: faults.append(error.error))
    local = ("http://127.0.0.1:", "data:", "blob:")
    opened.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    yield opened
    opened.close()
    assert not faults


@pytest.fixture
def page(context):
    return context.new_page()


@pytest.fixture(scope="module")
def model():
    """A scripted model that echoes the last message."""
    with ModelServer() as started:
        yield started


@pytest.fixture(scope="module")
def server(tmp_path_factory, model):
    """One server for a module's tests, connected to `model`. Give each test a flow of its own with `server.add`."""
    with Server(tmp_path_factory.mktemp("server") / "home", **model_settings(model.url)) as started:
        yield started
    assert "Traceback" not in started.log.read_text()
