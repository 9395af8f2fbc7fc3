"""A server with a scripted model for the API's and the links' tests, and a visitor without a browser."""

import json
import secrets
from contextlib import contextmanager
from types import SimpleNamespace

import httpx2

from flowloom.sharing.keys import Keys
from tests.support.model_server import ModelServer
from tests.support.server import Server, model_settings

_client = httpx2.Client(timeout=120)


@contextmanager
def serving(folder, **settings):
    """The server's `model` echoes until its `script` is replaced. A traceback in the log fails the tests."""
    with ModelServer() as model, Server(folder / "home", **model_settings(model.url), **settings) as server:
        server.model = model
        yield server
    assert "Traceback" not in server.log.read_text(), server.log.read_text()


def new_key(server, flow_id=None):
    flows = server.flows()
    studio = SimpleNamespace(database=flows.store.database, flows=flows, config=SimpleNamespace(api_key=None))
    return Keys(studio).create("test", flow_id)


def publish(server, flow_id, **rules):
    return server.api.post(f"/flows/{flow_id}/links", json=rules).raise_for_status().json()


def events_in(response):
    return (json.loads(line[6:]) for line in response.iter_lines() if line.startswith("data: "))


class Visitor:
    """`seen` is everything that the server has sent to them."""

    def __init__(self, link):
        self.url, self.seen = link["url"], ""
        self.headers = {"X-Chat": secrets.token_hex(16)}

    def call(self, path="", body=None):
        method = "GET" if body is None else "POST"
        response = _client.request(method, self.url + path, json=body, headers=self.headers)
        self.seen += response.text
        return response

    def send(self, message, **more):
        return self.call("/turns", {"message": message, **more})

    def follow(self, run):
        """The turn's HTML once it has come to rest."""
        self.run, self.events = run, list(events_in(self.call(f"/turns/{run}/events").raise_for_status()))
        return self.events[-1]["turn"]

    def say(self, message, **more):
        return self.follow(self.send(message, **more).raise_for_status().json()["run"])
