"""A link's addresses, called as its page calls them."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.support.harness import flow, llm, text
from tests.support.model_server import Failure, Reply, calls, in_turn
from tests.support.sharing import Visitor, new_key, publish

APPROVAL = {"id": "ok", "type": "approval", "message": "SECRET question"}


def secretive():
    branches = [
        {
            "name": "yes",
            "when": [{"value": "SECRET rule", "op": "not_empty"}],
            "steps": [llm("notes", "SECRET prompt")],
        },
        {"name": "no", "otherwise": True, "description": "SECRET description", "steps": []},
    ]
    router = {"id": "pick", "type": "parallel", "router": {"by": "rules", "pick": "one"}, "branches": branches}
    return flow(router, llm("last", "{{ input }}", instructions="SECRET", note="SECRET"), constants={"a": "SECRET"})


def test_a_link_runs_the_version_that_was_published_with_its_sub_flows(server):
    inner = server.add(flow(text("a", "inner one")))
    flow_id = server.add(flow({"id": "sub", "type": "flow", "flow": inner}, text("b", "{{ sub }}, outer one")))
    visitor = Visitor(publish(server, flow_id, offer_file=True))
    for each in (inner, flow_id):
        server.flows().save(each, flow(text("a", "DRAFT")), 1)
    assert "inner one, outer one" in visitor.say("x")
    assert "inner one" in visitor.call("/file").text
    assert "DRAFT" not in visitor.seen
    server.flows().delete(flow_id)
    assert visitor.call().status_code == 404


def test_prompts_state_and_errors_are_shown_only_if_the_owner_allows(server):
    flow_id = server.add(secretive())
    server.model.script = lambda request: (
        Failure(404, "SECRET") if request.last == "fail" else Reply(request.last, pause=0.03)
    )
    private, shown = (Visitor(publish(server, flow_id, show_canvas=True, show_details=on)) for on in (False, True))
    for visitor in (private, shown):
        assert "<p>hello</p>" in visitor.say("hello")
        assert {"picked": ["yes"]}.items() <= next(
            s for e in visitor.events for s in e.get("steps", ()) if "route" in s
        )["route"].items()
        assert 'data-status="failed"' in visitor.say("fail")
        assert [visitor.call(path).status_code for path in ("", "/canvas", "/turns", "/file")] == [200, 200, 200, 404]
    for hidden in ("SECRET", str(server.model.server_port), flow_id, "scripted"):
        assert hidden not in private.seen
    assert ("SECRET prompt" in shown.seen, "Step &#39;last&#39;" in shown.seen, "test-key" in shown.seen) == (
        True,
        True,
        False,
    )
    plain = Visitor(publish(server, flow_id))
    plain.say("hello")
    assert (plain.call("/canvas").status_code, "notes" in plain.seen) == (404, False)


def test_an_approval_is_the_owners_unless_they_hand_it_over(server):
    server.model.script = in_turn(Reply("SECRET draft", pause=0.05))
    flow_id = server.add(flow(llm("draft", "x"), APPROVAL))
    visitor, yes = Visitor(publish(server, flow_id)), {"question": "ok:approval", "approved": True}
    assert "waiting for the owner" in visitor.say("x")
    first = visitor.run
    assert visitor.call(f"/turns/{first}/answer", yes).status_code == 403
    assert "waiting for the owner" in visitor.say("yes")
    server.api.post(f"/runs/{visitor.run}/resume", json={"approved": False, "comment": "SECRET reason"})
    assert "not approved" in visitor.follow(visitor.run)
    server.api.post(f"/runs/{first}/resume", json={"value": "Cleared"})
    assert ("Cleared" in visitor.follow(first), "SECRET" in visitor.seen) == (True, False)

    trusted = Visitor(publish(server, flow_id, visitors_approve=True))
    assert "SECRET question" in trusted.say("x")
    trusted.call(f"/turns/{trusted.run}/answer", {**yes, "edited": "Mine"}).raise_for_status()
    assert "<p>Mine</p>" in trusted.follow(trusted.run)


def test_a_tool_call_that_needs_approval_is_not_the_visitors_to_see_or_answer(server):
    server.model.script = in_turn(calls(("add", {"a": 98765432, "b": 1})), "done")
    agent = {"id": "a", "type": "agent", "tools": ["add"], "approve": ["add"]}
    visitor = Visitor(publish(server, server.add(flow(agent)), show_canvas=True))
    visitor.say("x")
    question = server.api.get(f"/runs/{visitor.run}").json()["waiting"][0]["id"]
    assert visitor.call(f"/turns/{visitor.run}/answer", {"question": question, "approved": True}).status_code == 403
    assert "98765432" not in visitor.seen


def test_a_question_is_answered_by_the_next_message(server):
    steps = {"id": "r", "type": "reply", "text": "Welcome"}, {"id": "who", "type": "ask", "message": "Who?"}
    visitor = Visitor(publish(server, server.add(flow(*steps, text("a", "Hi {{ who }}")))))
    visitor.say("hello")
    assert re.findall(r">([^<>\s][^<>]*)</p>", visitor.say("Bo")) == ["hello", "Welcome", "Who?", "Bo", "Hi Bo"]


def test_a_question_that_comes_up_in_an_earlier_turn_is_answered_there(server):
    visitor = Visitor(publish(server, server.add(flow(APPROVAL, {"id": "who", "type": "ask", "message": "Who?"}))))
    first, _ = (visitor.say(message) and visitor.run for message in ("one", "two"))
    server.api.post(f"/runs/{first}/resume", json={"approved": True})
    assert 'data-question="who:ask"' in visitor.follow(first)
    visitor.call(f"/turns/{first}/answer", {"question": "who:ask", "approved": True, "edited": "Bo"})
    assert 'data-status="done"' in visitor.follow(first)


def test_twenty_visitors_never_cross(server):
    together = threading.Barrier(20, timeout=60)
    server.model.script = lambda request: (together.wait(), request.text)[1]
    link = publish(
        server, server.add(flow(llm("a", "{{ input }}", memory=True))), messages_per_minute=40, model_calls_per_day=1000
    )

    def markers(number):
        visitor = Visitor(link)
        last = [visitor.say(f"mark{number}k") for _ in range(2)][-1]
        return set(re.findall(r"mark\d+k", visitor.seen + visitor.call("/turns").text)), last.count("mark")

    with ThreadPoolExecutor(20) as pool:
        assert list(pool.map(markers, range(20))) == [({f"mark{number}k"}, 4) for number in range(20)]


def test_bad_messages_are_refused(server):
    visitor = Visitor(publish(server, server.add(flow(inputs=[{"name": "n", "type": "number", "default": 1}]))))
    sent = [
        visitor.send(" "),
        visitor.send("x" * 20_001),
        visitor.send("x" * 300_000),
        visitor.send("x", inputs={"n": "a"}),
    ]
    assert [(reply.status_code, list(reply.json())) for reply in sent] == [
        (status, ["error"]) for status in (422, 413, 413, 422)
    ]
    visitor.headers = {"X-Chat": "short"}
    assert visitor.send("x").status_code == 422


def at_once(link, count):
    """The statuses of that many visitors' messages, once their runs have come to rest."""

    def one(_):
        visitor = Visitor(link)
        if (sent := visitor.send("x")).is_success:
            visitor.follow(sent.json()["run"])
        return sent.status_code

    with ThreadPoolExecutor(count) as pool:
        return sorted(pool.map(one, range(count)))


def test_limits_hold_for_visitors_side_by_side(server):
    flow_id = server.add(flow(llm("a", "x"), llm("b", "y")))
    assert at_once(publish(server, flow_id, messages_per_minute=5), 12) == [200] * 5 + [429] * 7
    server.model.requests.clear()
    assert at_once(publish(server, flow_id, model_calls_per_day=9), 12) == [200] * 5 + [429] * 7
    assert len(server.model.requests) == 9
    assert 'data-status="failed"' in Visitor(publish(server, flow_id, model_calls_per_message=1)).say("x")
    assert len(server.model.requests) == 10


def test_runs_that_are_left_waiting_cannot_be_saved_up(server):
    flow_id = server.add(flow({"id": "who", "type": "ask", "message": "Who?"}, llm("a", "x")))
    link = publish(server, flow_id, model_calls_per_day=2, model_calls_per_message=1)
    visitors = [Visitor(link) for _ in range(4)]
    assert all("Who?" in visitor.say("hi") for visitor in visitors)
    assert sorted(visitor.send("Bo").status_code for visitor in visitors) == [200, 200, 429, 429]


def test_a_file_is_served_only_to_the_visitor_whose_answer_it_is(server):
    steps = [
        {"id": name, "type": "file", "name": f"{name}.txt", "content": "{{ input }}"} for name in ("inner", "given")
    ]
    steps[1]["content"] = "for {{ input }}"
    link = publish(server, server.add(flow(*steps)))
    visitor, other = Visitor(link), Visitor(link)
    assert ">given.txt</button>" in visitor.say("Ann")
    ids = {name: file["file"] for name, file in server.api.get(f"/runs/{visitor.run}").json()["state"].items()}
    other.say(ids["given"])
    assert visitor.call(f"/turns/{visitor.run}/files/{ids['given']}").text == "for Ann"
    tries = [(visitor, visitor, "inner"), (other, visitor, "given"), (other, other, "given")]
    assert [who.call(f"/turns/{whose.run}/files/{ids[name]}").status_code for who, whose, name in tries] == [404] * 3


def test_a_typed_key_works_for_a_link_and_is_shown_to_nobody(server):
    key = "ghp_7f3a91c0ffee4b2d7f3a"
    inputs = [{"name": "token", "default": key}, {"name": "town", "default": "Leeds"}]
    steps = text("a", key), text("b", "{{ inputs.token | size }} in {{ inputs.town }}")
    flow_id = server.add(flow(*steps, inputs=inputs))
    visitor = Visitor(publish(server, flow_id, show_canvas=True, show_details=True))
    assert ("Leeds" in visitor.call().text, visitor.call("/canvas").status_code) == (True, 200)
    limited = {"Authorization": f"Bearer {new_key(server, flow_id)}", "Accept": "application/json, text/event-stream"}
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    tools = server.api.post(f"{server.url}/mcp", json=listing, headers=limited).text
    described = server.api.get(f"/flows/{flow_id}", headers=limited).text
    assert [("Leeds" in shown, key in shown) for shown in (visitor.seen, tools, described)] == [(True, False)] * 3
    assert "24 in Leeds" in visitor.say("x", inputs={"town": "Leeds"})
    assert key not in visitor.seen
