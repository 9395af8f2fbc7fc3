"""Weather, search and page reading, against local stand-ins."""

import pytest

from tests.support.services import PAGES, TAVILY_KEY, LocalServer, Response
from tests.support.tools import call, refusal, store_secret

pytestmark = pytest.mark.anyio


async def test_the_weather(app):
    weather = await call(app, "get_weather", city="Paris", days="2")
    assert weather["place"] == "Paris, Île-de-France, France"
    assert (weather["now"]["sky"], weather["now"]["temperature_c"]) == ("partly cloudy", 18.5)
    assert [(day["date"], day["high_c"]) for day in weather["forecast"]] == [("2026-06-01", 21.5), ("2026-06-02", 21.5)]


async def test_the_right_place_or_none(app):
    assert (await call(app, "get_weather", city="paris, Texas, USA"))["now"]["temperature_c"] == 31
    assert (await call(app, "get_weather", city="上海"))["now"]["sky"] == "light rain"
    assert "Use one of: Paris, Île-de-France" in await refusal(app, "get_weather", city="Paris, Peru")
    assert "'Atlantis' was not found" in await refusal(app, "get_weather", city="Atlantis")


async def test_search_needs_no_key_and_uses_tavily_when_there_is_one(app, server):
    hits = [{"title": title, "url": url, "text": text} for title, url, text in server.hits]
    assert await call(app, "web_search", query="looms & 织机") == hits
    assert server.sent_to("/html/")[0].form == {"q": "looms & 织机"}
    store_secret(app, "tavily", server.url, TAVILY_KEY)
    assert await call(app, "web_search", query="looms", count=1) == hits[:1]
    assert server.sent_to("/search")[0].json == {"query": "looms", "max_results": 1}


async def test_a_refused_search_is_not_an_empty_one(app, server):
    server.routes["/html/"] = Response("<html><body><div class='anomaly-modal'>Pick the ducks</div></body></html>", 202)
    assert "DuckDuckGo refused" in await refusal(app, "web_search", query="looms")
    server.routes["/html/"] = "<html><body><div class='no-results'>No results.</div></body></html>"
    assert await call(app, "web_search", query="looms") == []


async def test_a_page_is_read_without_its_furniture(app, server):
    page = await call(app, "read_page", url=f"{server.url}/pages/looms")
    assert page["title"] == PAGES["looms"][0]
    assert PAGES["looms"][1] in page["text"]
    assert not any(noise in page["text"] for noise in ("Site menu", "Cookie", "track()"))


async def test_a_long_page_is_read_in_parts(app, server):
    server.routes["/long"] = b"a" * 8000 + b"end"
    first = await call(app, "read_page", url=f"{server.url}/long")
    rest = await call(app, "read_page", url=f"{server.url}/long", start=first["next_start"])
    assert (rest["text"], "next_start" in rest) == ("end", False)


async def test_files_and_unlisted_hosts_are_not_read(app, server):
    server.routes["/file"] = Response(b"%PDF-1.7", headers={"Content-Type": "application/pdf"})
    assert "is a file (application/pdf)" in await refusal(app, "read_page", url=f"{server.url}/file")
    with LocalServer() as other:
        assert "FLOWLOOM_PRIVATE_HOSTS" in await refusal(app, "read_page", url=other.url)
