"""The `http` step: each value arrives as it was written."""

import json
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nodes_library.errors import StepError
from nodes_library.escaping import InJson, in_url
from nodes_library.templates import render
from tests.support.harness import flow
from tests.support.tools import KEY, files_holding, problems, store_secret

pytestmark = pytest.mark.anyio

AWKWARD = 'She said "hi" & left?\n\\ 100% a/b#c <d> {{ input }} 你好+'


@pytest.fixture
def send(app, server):
    server.routes["*"] = {"ok": True}

    async def run(message=AWKWARD, path="/", **settings):
        return await app.run(flow({"id": "call", "type": "http", "url": server.url + path, **settings}), message)

    return run


async def test_values_stay_in_their_part_of_the_address(send, server):
    assert (await send(path="/items/{{ input }}/x?q={{ input }}&n=1")).output == {"ok": True}
    sent = server.requests[0]
    assert [unquote(part) for part in sent.path.split("/")] == ["", "items", AWKWARD, "x"]
    assert sent.query == {"q": AWKWARD, "n": "1"}
    assert "cannot be part of an address's path" in (await send("..", "/items/{{ input }}")).error


def test_a_value_cannot_change_a_host_that_is_written_out():
    assert render("https://{{ a }}.shop.test:{{ b }}{{ c }}", {"a": "eu", "b": 81, "c": "/a b"}, in_url) == (
        "https://eu.shop.test:81/a%20b"
    )
    for template, value in [("https://shop.test{{ a }}", "s"), ("https://{{ a }}.shop.test", "other.test/")]:
        with pytest.raises(StepError, match="host's name"):
            render(template, {"a": value}, in_url)


async def test_a_value_can_be_the_whole_address(send, server):
    await send(f"{server.url}/a?b=1", url="{{ input }}")
    assert server.requests[0].target == "/a?b=1"


@pytest.mark.parametrize(
    "body",
    [
        {"json": {"text": "{{ input }}"}},
        {"json": '{"text": "{{ input }}"}'},
        {"body": '{"text": {{ input }}}'},
        {"body": '{"text": {{ input | json }}}', "headers": {"Content-Type": "application/json"}},
    ],
)
async def test_json_however_it_is_written(send, server, body):
    await send(method="post", **body)
    assert server.requests[0].json == {"text": AWKWARD}
    assert server.requests[0].headers["Content-Type"] == "application/json"


@given(st.text(), st.text())
def test_any_text_survives_in_json(a, b):
    template = '{"a\\"": "{{ a }}{{ b }}", "n": {{ n }}, "b": "\\\\{{ b }}"}'
    assert json.loads(render(template, {"a": a, "b": b, "n": [a]}, InJson())) == {'a"': a + b, "n": [a], "b": "\\" + b}


async def test_forms_xml_and_text(send, server):
    await send(method="POST", form={"text": "{{ input }}"})
    await send(method="POST", body="text={{ input }}", headers={"content-type": "application/x-www-form-urlencoded"})
    await send(method="POST", body="<a>{{ input }}</a>", headers={"Content-Type": "text/xml"})
    await send(method="POST", body="Note: {{ input }}")
    first, second, xml, plain = server.requests
    assert first.form == second.form == {"text": AWKWARD}
    assert ElementTree.fromstring(xml.body).text == AWKWARD
    assert plain.body.decode() == f"Note: {AWKWARD}"


async def test_a_header_takes_any_one_line(send, server):
    await send("你好\n", headers={"X-Note": "{{ input }}", "X-Count": 2})
    assert server.requests[0].headers["X-Note"].encode("latin-1").decode() == "你好"
    assert "cannot hold a line break" in (await send(headers={"X-Note": "{{ input }}"})).error
    assert len(server.requests) == 1


async def test_a_secret_is_sent_and_never_stored(app, send, server, home):
    store_secret(app, "shop", server.url)
    server.routes["/me"] = lambda request: {"you": request.headers["Authorization"]}
    assert (await send(path="/me", connection="shop")).output == {"you": "Bearer [secret]"}
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert files_holding(home, KEY) == []


async def test_problems(app):
    step = {"id": "call", "type": "http", "url": "shop.test", "json": {}, "body": "x", "headers": {"X-API-Key": "k"}}
    address, bodies, key = problems(app, step)
    assert "https://" in address and "one body" in bodies and "Store it as a secret" in key
