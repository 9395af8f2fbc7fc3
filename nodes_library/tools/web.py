"""Searching the web and reading its pages."""

import asyncio
import os
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import parse_qs, urlsplit

from pydantic import Field

from nodes_library.connection import Connection
from nodes_library.errors import NoSuchSecret, StepError
from nodes_library.step import Step
from nodes_library.tools.declare import tool
from nodes_library.values import as_text, shorten

if TYPE_CHECKING:
    from nodes_library.network import Reply

DUCKDUCKGO_URL = "https://html.duckduckgo.com"
PAGE_BYTES = 5_000_000
PAGE_CHARACTERS = 8_000


@tool(group="Web", safe_to_repeat=True)
async def web_search(
    step: Step,
    query: Annotated[str, "What to search for"],
    count: Annotated[int, Field(ge=1, le=10), "How many results"] = 5,
) -> list[dict[str, str]]:
    """Search the web. Gives each result's title, address and a short extract."""
    if not query.strip():
        raise StepError("Give some words to search for.", final=True)
    try:
        secret = await step.services.secret("tavily")
    except NoSuchSecret:
        step.detail["engine"] = "DuckDuckGo"
        base = os.environ.get("FLOWLOOM_SEARCH_URL", DUCKDUCKGO_URL)
        reply = await step.services.network.request("POST", f"{base}/html/", form={"q": query})
        return (await asyncio.to_thread(_duckduckgo_results, reply))[:count]
    step.detail["engine"] = "Tavily"
    return await _tavily(step, secret, query, count)


async def _tavily(step: Step, secret: Connection, query: str, count: int) -> list[dict[str, str]]:
    url = secret.base_url.rstrip("/").removesuffix("/search") + "/search"
    reply = await step.services.network.request("POST", url, json={"query": query, "max_results": count}, secret=secret)
    try:
        return [{"title": hit["title"], "url": hit["url"], "text": hit["content"]} for hit in reply.value()["results"]]
    except (LookupError, TypeError):
        raise StepError("That was not Tavily's answer. Store the secret 'tavily' for https://api.tavily.com.") from None


def _duckduckgo_results(reply: "Reply") -> list[dict[str, str]]:
    from trafilatura import load_html

    page = load_html(reply.text)
    if page is None or not (page.find_class("result") or page.find_class("no-results")):
        # It answers a client that it takes for a robot with a puzzle, under a status that means success.
        raise StepError(
            "DuckDuckGo refused the search, as it does when asked often. "
            "Try again later, or store a Tavily key as a secret named 'tavily'."
        )
    results = []
    for result in page.find_class("result"):
        for link in [] if "result--ad" in result.classes else result.find_class("result__a"):
            target = link.get("href", "")
            results.append(
                {
                    "title": shorten(link.text_content(), 200),
                    "url": parse_qs(urlsplit(target).query).get("uddg", [target])[0],
                    "text": shorten(
                        " ".join(part.text_content() for part in result.find_class("result__snippet")), 500
                    ),
                }
            )
    return results


@tool(group="Web", safe_to_repeat=True)
async def read_page(
    step: Step,
    url: Annotated[str, "The page's address"],
    start: Annotated[int, Field(ge=0), "To read on in a long page: the next_start of the last call"] = 0,
) -> dict[str, Any]:
    """Read the text of a web page, without its menus and adverts."""
    address = url if "://" in url else f"https://{url.strip()}"
    reply = await step.services.network.request("GET", address, most_bytes=PAGE_BYTES)
    title, text = await asyncio.to_thread(_page_text, reply)
    if not text.strip():
        raise StepError(f"{shorten(reply.url)} has no text to read. It may need a browser to show.", final=True)
    end = start + PAGE_CHARACTERS
    page = {"url": reply.url, "title": title, "text": text[start:end]}
    return {**page, "next_start": end} if end < len(text) else page


def _page_text(reply: "Reply") -> tuple[str, str]:
    if "html" not in reply.media_type:
        return "", as_text(reply.value())
    from trafilatura import extract, load_html

    page = load_html(reply.text if reply.charset else reply.content)
    if page is None:
        return "", ""
    # On a short page the library falls back to all of its text, menus included.
    text = extract(page, include_comments=False, prune_xpath=["//nav", "//footer"])
    return shorten(page.findtext(".//title"), 200), text or ""
