"""Walks every route that the server has, so that one which is open by accident fails here."""

import re
import subprocess
import sys

import httpx2
import pytest
from fastapi.routing import iter_route_contexts
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from flowloom.api.app import create_api
from flowloom.server.visitors.routes import router as visitor_router
from tests.support.commands import command
from tests.support.harness import flow, text
from tests.support.server import ROOT
from tests.support.sharing import Visitor, new_key, publish

METHODS = ("GET", "POST", "PUT", "DELETE", "OPTIONS")
API_ROUTES = [(method, route.path) for route in iter_route_contexts(create_api().routes) for method in route.methods]
VISITOR_ROUTES = [(method, route.path) for route in visitor_router.routes for method in route.methods]
LIST_PAGE_ROUTES = """
from flowloom.config import load_config
from flowloom.studio import Studio
from flowloom.ui.app import create_app
for route in create_app(Studio(load_config()), "127.0.0.1", 1, open_browser=False)._build_starlette_app().routes:
    print(type(route).__name__, route.path or "/")
"""


def filled(path, **values):
    return re.sub(r"\{(\w+)[^}]*\}", lambda name: values.get(name[1], "x"), path)


@pytest.fixture
def anyone(server):
    with httpx2.Client(base_url=server.url, timeout=60) as client:
        yield client


def test_without_a_key_only_health_is_open_even_after_a_login(server, anyone):
    assert len(API_ROUTES) > 20
    assert anyone.post("/", data={"password": "open sesame"}).status_code == 303
    token = publish(server, server.add(flow()))["url"].rpartition("/")[2]
    for key in ("", "Bearer", "Bearer wrong", f"Bearer {token}", "Bearer open sesame"):
        routes = [*API_ROUTES, ("GET", "/api/health"), ("POST", "/mcp"), ("GET", "/api/unknown")]
        replies = {
            (how, path): anyone.request(how, filled(path), content="{", headers={"Authorization": key})
            for how, path in routes
        }
        assert [route for route, reply in replies.items() if reply.status_code != 401] == [("GET", "/api/health")]


def test_without_a_login_no_route_of_the_editor_is_open_even_with_a_key(server, anyone):
    listed = subprocess.run(
        [sys.executable, "-c", LIST_PAGE_ROUTES], cwd=ROOT, capture_output=True, text=True, check=True
    )
    routes = [line.split() for line in listed.stdout.splitlines()]
    assert {"/_stcore/stream", "/api/docs", "/page/runs/{run_id}/events"} <= {path for _, path in routes}
    anyone.headers["Authorization"] = f"Bearer {new_key(server)}"
    for kind, path in routes:
        assert {anyone.request(how, filled(path)).status_code for how in METHODS if how != "POST"} == {401}, path
        assert anyone.post(filled(path), json={}).status_code == 401, path
        if kind == "WebSocketRoute":
            with pytest.raises(InvalidStatus):
                connect(f"ws://127.0.0.1:{server.port}{path}")


def test_nothing_under_an_open_address_falls_through_to_the_editor(server, anyone):
    for path in (
        "/s/",
        "/s/a/b",
        "/s/%2e%2e/",
        "/s/a%0Ab/c",
        "/s/assets/%2e%2e%2froutes.py",
        "/s/%2e%2e/_stcore/health",
    ):
        reply = anyone.get(path)
        assert (reply.status_code, "streamlit" in reply.text.lower()) == (404, False), path
    with pytest.raises(InvalidStatus):
        connect(f"ws://127.0.0.1:{server.port}/s/_stcore/stream")


def test_a_key_to_one_flow_reaches_nothing_of_the_others(server, anyone):
    mine, other = server.add(flow(text("a", "mine"))), server.add(flow(text("a", "hidden"), name="Hidden plan"))
    link, run = publish(server, other), server.run(other, "x", thread="t")["run"]
    anyone.headers["Authorization"] = f"Bearer {new_key(server, mine)}"
    bodies = {
        "/api/flows/{flow_id}/runs": {"input": ""},
        "/v1/chat/completions": {"model": other, "messages": [{"role": "user", "content": ""}]},
    }
    answered = set()
    for reference in (other, "Hidden plan", "Hidden pla", "gallery:calculator"):
        for how, path in API_ROUTES:
            url = filled(path, flow_id=reference, run_id=run, link_id=link["id"], thread="t")
            reply = anyone.request(how, url, json=bodies.get(path, {}))
            assert not re.search(f"hidden|{other}|{run}", reply.text, re.IGNORECASE), (how, path)
            answered |= set() if reply.status_code in (403, 404) else {(how, path)}
    assert answered == {("GET", path) for path in ("/api/openapi.json", "/api/flows", "/v1/models")}
    assert anyone.post(f"/api/flows/{mine}/runs", json={"input": ""}).json()["output"] == "mine"
    assert anyone.get(f"/api/flows/{mine}").json()["document"] is None
    assert [
        anyone.request(how, f"/api/flows/{mine}{rest}").status_code
        for how, rest in (("DELETE", ""), ("GET", "/file"), ("GET", "/links"))
    ] == [403] * 3
    server.flows().save(mine, flow({"id": "a", "type": "flow", "flow": "Hidden pla"}), 1)
    broken = anyone.post(f"/api/flows/{mine}/runs", json={"input": ""})
    assert (broken.status_code, "Hidden" in broken.text) == (422, False)


def test_a_key_to_one_flow_does_not_reach_its_visitors_chats(server, anyone):
    flow_id = server.add(flow({"id": "ok", "type": "approval"}))
    visitor = Visitor(publish(server, flow_id))
    visitor.say("private")
    thread = server.api.get(f"/runs/{visitor.run}").json()["thread"]
    anyone.headers["Authorization"] = f"Bearer {new_key(server, flow_id)}"
    assert anyone.get(f"/api/flows/{flow_id}/runs").json() == []
    assert anyone.post(f"/api/runs/{visitor.run}/resume", json={"approved": True}).status_code == 404
    assert anyone.post(f"/api/flows/{flow_id}/runs", json={"input": "", "thread": thread}).status_code == 403


def test_every_address_of_a_link_needs_the_link_and_every_run_its_visitor(server, anyone):
    flow_id = server.add(flow({"id": "ok", "type": "approval"}))
    rules = {"show_canvas": True, "offer_file": True, "visitors_approve": True}
    link, second = (publish(server, flow_id, **rules) for _ in range(2))
    visitor = Visitor(link)
    visitor.say("x")
    body = {"message": "x", "question": "ok:approval", "approved": True}

    def open_to(link, headers, routes):
        token = link["url"].rpartition("/")[2]
        return [
            path
            for how, path in routes
            if anyone.request(
                how, filled(path, token=token, run_id=visitor.run), json=body, headers=headers
            ).status_code
            != 404
        ]

    of_a_run = [route for route in VISITOR_ROUTES if "{run_id}" in route[1]]
    assert len(of_a_run) >= 4
    assert open_to(link, Visitor(link).headers, of_a_run) == open_to(second, visitor.headers, of_a_run) == []
    server.api.delete(f"/links/{link['id']}")
    assert open_to(link, visitor.headers, VISITOR_ROUTES) == []
    assert server.api.get(f"/runs/{visitor.run}").json()["status"] == "waiting"


def test_keys_are_stored_hashed_and_stop_working_when_revoked(server, anyone):
    home = {"FLOWLOOM_HOME": str(server.home)}
    key = command("key", "create", "For the till", **home).stdout.strip()
    anyone.headers["Authorization"] = f"bearer {key}"
    assert anyone.get("/api/flows").status_code == 200
    assert not any(key.encode() in path.read_bytes() for path in server.home.glob("flowloom.db*"))
    listed = next(line for line in command("key", "list", **home).stdout.splitlines() if "For the till" in line)
    assert (key[-4:] in listed, key in listed) == (True, False)
    assert [command("key", "revoke", listed.split()[0], **home).exit_code for _ in range(2)] == [0, 2]
    assert anyone.get("/api/flows").status_code == 401


def test_visitors_runs_do_not_crowd_out_those_that_a_key_reaches(server):
    flow_id = server.add(flow(text("a", "x")))
    own = server.run(flow_id, "mine")["run"]
    Visitor(publish(server, flow_id)).say("theirs")
    limited = {"Authorization": f"Bearer {new_key(server, flow_id)}"}
    assert [each["run"] for each in server.api.get(f"/flows/{flow_id}/runs?limit=1", headers=limited).json()] == [own]
