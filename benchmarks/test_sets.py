"""Times a large test set on the gallery's instant router, in a real server, while Chromium keeps using the page.

    python -m benchmarks.test_sets [--rows N]

The messages are all different, so that no cache answers for them.
"""

import argparse
import time
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Page

from benchmarks.editor import chromium
from flowloom import gallery
from nodes_library.documents.tables import write_csv
from tests.support.page import button, open_flow
from tests.support.server import Server

MESSAGES = {
    "Has the parcel with my order {} left yet?": "order",
    "How much would {} of the headphones cost?": "product",
    "Item {} is broken and I want my money back": "refund",
    "Who won the football match {} days ago?": "other",
}


def measure(page: Page, count: int) -> None:
    rows = [(message.format(n), branch) for n, (message, branch) in zip(range(count), cycle(MESSAGES.items()))]
    page.get_by_text("Tests", exact=True).click()
    button(page.locator(".st-key-tests-bar"), "Upload").click()
    file = {"name": "cases.csv", "mimeType": "text/csv", "buffer": write_csv([("input", "branch"), *rows])}
    page.locator("[role=dialog] input[type=file]").set_input_files(file)  # type: ignore[arg-type]
    button(page, f"Add {count:,} tests").click()
    button(page, "Run tests").click()
    began, waits = time.perf_counter(), []
    tabs = cycle(["Settings", "Chat"])
    while not page.locator(".fl-tiles").is_visible():
        tab, body = next(tabs), page.locator(".st-key-side-body")
        clicked = time.perf_counter()
        page.get_by_text(tab, exact=True).click()
        body.locator("textarea").first.wait_for(state="visible" if tab == "Settings" else "detached")
        waits.append(time.perf_counter() - clicked)
        page.wait_for_timeout(3000)
    print(f"{count:,} rows, from Run to the score: {time.perf_counter() - began:.0f} s")
    print(f"{len(waits)} clicks meanwhile: median {median(waits):.2f} s, slowest {max(waits):.2f} s")
    print(" ".join(page.locator(".fl-tiles").inner_text().split()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5000)
    given = parser.parse_args()
    with TemporaryDirectory() as folder, Server(Path(folder) / "home") as server, chromium() as browser:
        opened = browser.new_page(viewport={"width": 1366, "height": 768})
        open_flow(opened, server, gallery.example("instant-router"))
        measure(opened, given.rows)
