"""Loopback servers for tests: one with any routes, and stand-ins for the weather, search and web pages."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, urlsplit


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode(), keep_blank_values=True))

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Response:
    """Text is sent as HTML, bytes as they are, and anything else as JSON."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


class LocalServer:
    """`routes` maps a path, or `*`, to a `Response`, a body, or a function from the request to either."""

    def __init__(self, routes=None):
        self.routes = routes or {}
        self.requests = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.port = self._server.server_port
        self.host = f"127.0.0.1:{self.port}"
        self.url = f"http://{self.host}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def sent_to(self, path):
        return [request for request in self.requests if request.path == path]


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        owner = self.server.owner
        request = Request(
            self.command, self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"] or 0))
        )
        owner.requests.append(request)
        route = owner.routes.get(request.path, owner.routes.get("*", Response({"error": "no such page"}, 404)))
        result = route(request) if callable(route) else route
        response = result if isinstance(result, Response) else Response(result)
        body, kind = response.body, "text/plain"
        if isinstance(body, str):
            body, kind = body.encode(), "text/html; charset=utf-8"
        elif not isinstance(body, bytes):
            body, kind = json.dumps(body).encode(), "application/json"
        with suppress(ConnectionError):
            self.send_response(response.status)
            for name, value in {"Content-Type": kind, "Content-Length": len(body), **response.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def log_message(self, *_):
        pass


PLACES = [
    # Name in English and Chinese, region, country, its code, latitude, longitude, temperature, WMO code.
    ("Paris", "巴黎", "Île-de-France", "France", "FR", 48.85, 2.35, 18.5, 2),
    ("Paris", "巴黎", "Texas", "United States", "US", 33.66, -95.56, 31.0, 0),
    ("Lisbon", "里斯本", "Lisbon", "Portugal", "PT", 38.72, -9.13, 16.0, 3),
    ("Beijing", "北京", "Beijing", "China", "CN", 39.91, 116.4, 24.0, 0),
    ("Shanghai", "上海", "Shanghai", "China", "CN", 31.22, 121.46, 21.5, 61),
    ("London", "伦敦", "England", "United Kingdom", "GB", 51.51, -0.13, 12.0, 63),
    ("Tokyo", "东京", "Tokyo", "Japan", "JP", 35.69, 139.69, 20.0, 3),
]
PAGES = {
    "looms": ("How a loom works", "A loom holds the warp threads under tension while the weft is woven through them."),
    "cards": ("Punched cards", "A chain of punched cards tells the loom which warp threads to lift for each row."),
}
TAVILY_KEY = "tvly-test-key"


class WebServices(LocalServer):
    """Answers as Open-Meteo, DuckDuckGo's HTML page and Tavily do. Every search finds `PAGES`, served here too.

    Put `environment` in the environment of whatever runs the tools. For Tavily, store `TAVILY_KEY` for `url`.
    """

    def __init__(self):
        pages = {f"/pages/{name}": _page(*page) for name, page in PAGES.items()}
        services = {"/v1/search": _places, "/v1/forecast": _forecast, "/html/": self._search, "/search": self._tavily}
        super().__init__(pages | services)
        self.environment = {
            "FLOWLOOM_PLACES_URL": self.url,
            "FLOWLOOM_FORECAST_URL": self.url,
            "FLOWLOOM_SEARCH_URL": self.url,
            "FLOWLOOM_PRIVATE_HOSTS": self.host,
        }
        self.hits = [(title, f"{self.url}/pages/{name}", text) for name, (title, text) in PAGES.items()]

    def _search(self, request):
        rows = [("result--ad", "Buy a loom", f"{self.url}/advert", "On sale.")]
        rows += [("web-result", *hit) for hit in self.hits]
        blocks = "".join(
            f'<div class="result results_links {kind}"><div class="links_main result__body"><h2 class="result__title">'
            f'<a class="result__a" href="//duckduckgo.com/l/?uddg={quote(url, safe="")}&amp;rut=1">{escape(title)}</a>'
            f'</h2><a class="result__snippet">{escape(text)}</a></div></div>'
            for kind, title, url, text in rows
        )
        return f'<html><body><div id="links" class="results">{blocks}</div></body></html>'

    def _tavily(self, request):
        if request.headers["Authorization"] != f"Bearer {TAVILY_KEY}":
            return Response({"detail": {"error": "Unauthorized: missing or invalid API key."}}, 401)
        results = [{"title": title, "url": url, "content": text, "score": 0.9} for title, url, text in self.hits]
        return {"query": request.json["query"], "results": results[: request.json.get("max_results", 5)]}


def _page(title, text):
    return (
        f"<html><head><title>{title}</title><script>track()</script></head><body><nav><a href='/'>Site menu</a></nav>"
        f"<article><h1>{title}</h1><p>{text}</p></article><footer>Cookie notice</footer></body></html>"
    )


def _places(request):
    column = 1 if request.query.get("language") == "zh" else 0
    fields = ("admin1", "country", "country_code", "latitude", "longitude")
    results = [
        {"name": place[column], **dict(zip(fields, place[2:7], strict=True))}
        for place in PLACES
        if request.query["name"].casefold() in (place[0].casefold(), place[column])
    ]
    return {"generationtime_ms": 0.5} | ({"results": results} if results else {})


def _forecast(request):
    *_, degrees, code = next(place for place in PLACES if place[5] == float(request.query["latitude"]))
    days = int(request.query.get("forecast_days", 7))
    now = {"temperature_2m": degrees, "apparent_temperature": degrees - 1, "relative_humidity_2m": 60}
    now |= {"wind_speed_10m": 9.4, "weather_code": code}
    daily = {"temperature_2m_min": degrees - 5, "temperature_2m_max": degrees + 3}
    daily |= {"precipitation_probability_max": 80 if code > 50 else 10, "weather_code": code}
    return {
        "current": {"time": "2026-06-01T12:00", "interval": 900}
        | {name: now[name] for name in request.query["current"].split(",")},
        "daily": {"time": [f"2026-06-{day + 1:02}" for day in range(days)]}
        | {name: [daily[name]] * days for name in request.query["daily"].split(",")},
    }
