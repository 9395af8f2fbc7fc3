import json
import threading
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from tests.support.harness import flow, group, llm, text
from tests.support.model_server import Failure, Reply, in_turn
from tests.support.sharing import events_in, serving

JSON = {"Content-Type": "application/json"}


def approval(step_id):
    return {"id": step_id, "type": "approval"}


def test_the_latest_saved_version_runs(server):
    flow_id = server.add(flow(text("a", "one {{ input }}")))
    assert server.run(flow_id, "x")["output"] == "one x"
    server.api.put(f"/flows/{flow_id}", json={"document": flow(llm("a", "two {{ input }}")), "revision": 1})
    ran = server.run(flow_id, "x", thread="t")
    assert (ran["status"], ran["state"], ran["usage"]["model_calls"], ran["error"]) == ("done", {"a": "two x"}, 1, None)
    assert [run["output"] for run in server.api.get(f"/flows/{flow_id}/runs").json()] == ["two x", "one x"]


def test_a_token_is_streamed_while_the_model_is_still_writing(server):
    server.model.script = in_turn(Reply(["one ", "two"], pause=0.05))
    go_on = threading.Event()
    script = server.model.script
    server.model.script = lambda request: script(request) if request.last == "x" else go_on.wait(60) and "last"
    flow_id = server.add(flow(llm("a", "x"), llm("b", "y")))
    events = []
    with server.api.stream("POST", f"/flows/{flow_id}/runs", json={"input": "", "stream": True}) as response:
        for event in events_in(response):
            events.append(event)
            if event["type"] == "token":
                go_on.set()
    assert [(e["step"], e["text"]) for e in events if e["type"] == "token"] == [
        ("a", "one "),
        ("a", "two"),
        ("b", "last"),
    ]
    assert (events[0]["run"], events[-1]["result"]["output"]) == (events[-1]["result"]["run"], "last")
    assert list(events_in(server.api.get(f"/runs/{events[0]['run']}/events")))[-1] == events[-1]


def test_a_background_run_is_stopped_and_resumed(server):
    asked = threading.Event()
    answers = in_turn(Reply("lost", delay=60), "found")
    server.model.script = lambda request: (answers(request), asked.set())[0]
    started = server.api.post(f"/flows/{server.add(flow(llm('a', 'x')))}/runs", json={"input": "", "background": True})
    run = started.json()["run"]
    assert (started.status_code, asked.wait(60), server.api.get(f"/runs/{run}").json()["status"]) == (
        202,
        True,
        "running",
    )
    assert server.api.post(f"/runs/{run}/stop").json()["status"] == "stopped"
    assert server.model.hung_up.wait(60)
    assert server.api.post(f"/runs/{run}/resume", json={"background": True}).status_code == 202
    assert server.api.get(f"/runs/{run}?wait=true").json()["output"] == "found"
    assert server.api.post(f"/runs/{run}/resume").status_code == 409


def test_approvals_are_answered_one_by_one_and_never_by_an_empty_request(server):
    ran = server.run(server.add(flow(group("g", left=[approval("a")], right=[approval("b")]))), "x")
    resume, ids = f"/runs/{ran['run']}/resume", {each["step"]: each["id"] for each in ran["waiting"]}
    assert [server.api.post(resume, json=body).status_code for body in ({}, {"approved": True})] == [422, 422]
    assert server.api.post(resume, json={"question": ids["b"], "value": "edited"}).json()["status"] == "waiting"
    assert server.api.post(resume, json={"question": ids["b"], "approved": True}).status_code == 409
    assert server.api.post(resume, json={"approved": True}).json()["output"] == {"left": "x", "right": "edited"}


def test_a_failed_run_is_a_result_and_goes_on_from_its_last_step(server):
    server.model.script = in_turn("first", Failure(401), "second")
    ran = server.run(server.add(flow(llm("a", "x"), llm("b", "y"))), "")
    assert (ran["status"], ran["state"]) == ("failed", {"a": "first"})
    assert server.api.post(f"/runs/{ran['run']}/resume").json()["state"] == {"a": "first", "b": "second"}


def test_threads_are_listed_read_and_deleted(server):
    keep = {"id": "k", "type": "set", "name": "all", "value": "{{ chat.all }}{{ input }}"}
    flow_id = server.add(flow(keep, text("a", "{{ chat.all }}")))
    threads, name = f"/flows/{flow_id}/threads", "team/张 三"
    assert [server.run(flow_id, word, thread=name)["output"] for word in "ab"] == ["a", "ab"]
    assert [each["thread"] for each in server.api.get(threads).json()] == [name]
    read = server.api.get(f"{threads}/{name}").json()
    assert ([run["input"] for run in read["runs"]], read["values"]) == (["a", "b"], {"all": "ab"})
    assert [server.api.request(how, f"{threads}/{name}").status_code for how in ("DELETE", "GET")] == [204, 404]
    assert server.run(flow_id, "c", thread=name)["output"] == "c"


def test_twenty_streamed_chats_never_cross(server):
    together = threading.Barrier(20, timeout=60)
    server.model.script = lambda request: (together.wait(), request.text.replace("\n", " "))[1]
    flow_id = server.add(flow(llm("a", "{{ input }}", memory=True)))

    def said(number):
        body = {"input": f"<{number}>", "thread": str(number), "stream": True}
        events = list(events_in(server.api.post(f"/flows/{flow_id}/runs", json=body)))
        return "".join(event["text"] for event in events if event["type"] == "token"), events[-1]["result"]["output"]

    with ThreadPoolExecutor(20) as pool:
        for times in (1, 3):
            assert list(pool.map(said, range(20))) == [(" ".join([f"<{n}>"] * times),) * 2 for n in range(20)]


def test_files_go_in_and_come_out_only_with_their_own_run(server):
    flow_id = server.add(flow(text("a", "{{ files[0].text }}"), text("b", "{{ files[0] }}")))
    ran = server.run(flow_id, "", files=[{"name": "早.html", "data": b64encode(b"<p>Good morning</p>").decode()}])
    assert ran["state"]["a"] == "<p>Good morning</p>"
    got = server.api.get(f"/runs/{ran['run']}/files/{ran['output']['file']}")
    assert (got.content, got.headers["content-disposition"]) == (
        b"<p>Good morning</p>",
        "attachment; filename*=UTF-8''%E6%97%A9.html",
    )
    other = server.run(server.add(flow()), ran["output"]["file"])
    assert server.api.get(f"/runs/{other['run']}/files/{ran['output']['file']}").status_code == 404


@pytest.mark.parametrize(
    ("body", "headers", "status", "words"),
    [
        ("{", JSON, 400, "JSON"),
        ("{}", JSON, 422, "input"),
        ('{"input": "\\ud800"}', JSON, 400, "JSON"),
        ('{"input": "", "inputs": {"a": NaN}}', JSON, 400, "JSON"),
        ("[" * 100_000, JSON, 400, "JSON"),
        ('{"input": "", "mesage": ""}', JSON, 422, "mesage"),
        ('{"input": "", "inputs": {"a": 1}}', JSON, 422, "no input 'a'"),
        ('{"input": "", "stream": true, "background": true}', JSON, 422, "not both"),
        ('{"input": "", "files": [{"name": "a.txt", "data": "é"}]}', JSON, 422, "Base64"),
        ('{"input": ""}', {"Content-Type": "application/x-www-form-urlencoded"}, 415, "Content-Type"),
        (json.dumps({"input": "x" * 1_000_001}), JSON, 413, "1 MB"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_gets_its_status_and_a_json_error(server, body, headers, status, words):
    reply = server.api.post(f"/flows/{server.add(flow())}/runs", content=body, headers=headers)
    assert (reply.status_code, words in reply.json()["error"]) == (status, True), reply.text


def test_a_huge_body_is_refused_whether_or_not_it_states_its_size(server):
    for content in (b" " * 70_000_000, (b" " * 1_000_000 for _ in range(70))):
        reply = server.api.post("/flows/x/runs", content=content, headers=JSON)
        assert (reply.status_code, list(reply.json())) == (413, ["error"])


def test_a_server_at_its_limit_of_runs_says_when_to_come_back(tmp_path):
    with serving(tmp_path, FLOWLOOM_MAX_RUNS="1") as server:
        server.model.script = in_turn(Reply("", delay=60))
        runs, body = f"/flows/{server.add(flow(llm('a', 'x')))}/runs", {"input": "", "background": True}
        first, second = (server.api.post(runs, json=body) for _ in range(2))
        assert (first.status_code, second.status_code, int(second.headers["retry-after"]) > 0) == (202, 429, True)
        assert httpx2.get(f"{server.url}/api/health").json() == {"status": "ok"}
