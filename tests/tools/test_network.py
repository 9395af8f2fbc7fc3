"""The client's guard, limits and care of secrets, against this test's own loopback servers."""

import asyncio
import gzip
import socket
import threading

import pytest

from nodes_library.connection import Connection
from nodes_library.errors import StepError
from nodes_library.network import Network
from tests.support.services import LocalServer, Response
from tests.support.tools import KEY

pytestmark = pytest.mark.anyio


@pytest.fixture
def other():
    with LocalServer({"*": b"other"}) as started:
        yield started


@pytest.fixture
async def network():
    made = []
    yield lambda *hosts: made.append(Network(hosts)) or made[-1]
    for one in made:
        await one.aclose()


def secret(base_url, **settings):
    return Connection(name="shop", kind="secret", base_url=base_url, key=KEY, **settings)


def redirect(url, status=302):
    return Response(status=status, headers={"Location": url})


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])
async def test_a_private_address_is_refused_unless_listed(network, other, host):
    with pytest.raises(StepError, match="FLOWLOOM_PRIVATE_HOSTS"):
        await network().request("GET", f"http://{host}:{other.port}/")
    assert other.requests == []


@pytest.mark.parametrize("listed", ["127.0.0.1", " 127.0.0.1/32 ", "127.0.0.1:{port}", "http://127.0.0.1:{port}/"])
async def test_ways_to_list_a_host(network, other, listed):
    assert (await network(listed.format(port=other.port)).request("GET", other.url)).value() == "other"


async def test_each_redirect_is_checked(network, server, other):
    server.routes["/away"] = redirect(other.url)
    with pytest.raises(StepError, match="private address"):
        await network(server.host).request("GET", f"{server.url}/away")
    assert other.requests == []


async def test_it_connects_to_the_address_that_it_checked(network, other, monkeypatch):
    lookups = []

    async def resolve(host, port, **_):
        lookups.append(host)
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", ("127.0.0.1", port))]

    monkeypatch.setattr(asyncio.get_running_loop(), "getaddrinfo", resolve)
    await network("shop.test").request("GET", f"http://shop.test:{other.port}/")
    assert lookups == ["shop.test"]
    assert other.requests[0].headers["Host"] == f"shop.test:{other.port}"


async def test_limits_of_size_time_and_redirects(network, server):
    release = threading.Event()
    server.routes |= {
        "/packed": Response(gzip.compress(b"x" * 11_000_000), headers={"Content-Encoding": "gzip"}),
        "/slow": lambda _: release.wait(20),
        "/round": redirect("/round"),
    }
    client = network(server.host)
    with pytest.raises(StepError, match="over the limit of 10 MB"):
        await client.request("GET", f"{server.url}/packed")
    with pytest.raises(StepError, match="redirected more than 10 times"):
        await client.request("GET", f"{server.url}/round")
    with pytest.raises(StepError, match=r"time limit of 0\.1 seconds"):
        await client.request("GET", f"{server.url}/slow", seconds=0.1)
    release.set()


async def test_no_cookie_is_kept(network, server):
    server.routes["/"] = Response(headers={"Set-Cookie": "visitor=1"})
    client = network(server.host)
    for _ in range(2):
        await client.request("GET", server.url)
    assert server.requests[1].headers["Cookie"] is None


@pytest.mark.parametrize("path", ["/", "/api2", "/api/../x", "/api/%2e%2e/x"])
async def test_a_secret_goes_only_under_its_base_url(network, server, other, path):
    client, key = network("127.0.0.1"), secret(f"{server.url}/api/")
    for url in (server.url + path, f"{other.url}/api/"):
        with pytest.raises(StepError, match="is sent only to"):
            await client.request("GET", url, secret=key)
    assert server.requests == other.requests == []


async def test_a_secret_follows_a_redirect_only_at_home(network, server, other):
    server.routes |= {"/a": redirect("/b", 307), "/b": redirect(other.url, 303), "/back": b"done"}
    other.routes["*"] = redirect(f"{server.url}/back")
    key = secret(server.url, header="X-Key")
    await network("127.0.0.1").request("POST", f"{server.url}/a", json=[1], headers={"X-Own": "1"}, secret=key)
    assert [(sent.method, sent.body, sent.headers["X-Key"]) for sent in server.requests] == [
        ("POST", b"[1]", KEY),
        ("POST", b"[1]", KEY),
        ("GET", b"", None),
    ]
    assert other.requests[0].headers["X-Key"] is other.requests[0].headers["X-Own"] is None


async def test_a_key_in_the_query_is_not_redirected_elsewhere(network, server, other):
    server.routes["/moved"] = lambda request: redirect(other.url + request.target)
    with pytest.raises(StepError, match="would have passed the secret on"):
        await network("127.0.0.1").request("GET", f"{server.url}/moved", secret=secret(server.url), secret_query="key")
    assert other.requests == []


async def test_an_echoed_secret_is_masked(network, server):
    server.routes["/echo"] = lambda request: Response(
        {"got": [request.headers["Authorization"]]}, int(request.query["status"])
    )
    client = network(server.host)
    reply = await client.request("GET", f"{server.url}/echo?status=200", secret=secret(server.url))
    assert reply.value() == {"got": ["Bearer [secret]"]}
    with pytest.raises(StepError, match=r"401 Unauthorized\. Check the secret.*Bearer \[secret\]"):
        await client.request("GET", f"{server.url}/echo?status=401", secret=secret(server.url))


@pytest.mark.parametrize(
    ("response", "value"),
    [
        (Response("\ufeff[1]".encode()), [1]),
        (Response(b"007"), "007"),
        (Response("你好".encode("gbk"), headers={"Content-Type": "text/plain; charset=GBK"}), "你好"),
        (Response(b"{broken", headers={"Content-Type": "application/json"}), "{broken"),
    ],
)
async def test_the_body_is_parsed_when_it_is_json(network, server, response, value):
    server.routes["/"] = response
    assert (await network(server.host).request("GET", server.url)).value() == value


@pytest.mark.parametrize(("status", "final"), [(404, True), (429, False), (503, False)])
async def test_only_passing_failures_are_worth_retrying(network, server, status, final):
    server.routes["/"] = Response(status=status)
    with pytest.raises(StepError, match=str(status)) as raised:
        await network(server.host).request("GET", server.url)
    assert raised.value.final is final


@pytest.mark.parametrize("url", ["", "notes.txt", "file:///notes.txt", "http://", "http://127.0.0.1:port/"])
async def test_what_is_no_web_address_is_named(network, url):
    with pytest.raises(StepError, match="is not a web address"):
        await network().request("GET", url)
