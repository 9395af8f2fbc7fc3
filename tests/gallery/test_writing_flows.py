"""The example flows that write: the requests that they send and the paths that they take."""

import re
import threading

import pytest

from tests.support.model_server import Reply, in_turn

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("joke", ["Why? Because.", "Ha!", "为什么？", "哈！"])
async def test_prompt_chain_keeps_a_joke_with_a_punchline(app, server, joke):
    server.script = lambda request: joke
    assert (await app.run("gallery:prompt-chain", "Cats")).output == joke
    assert len(server.requests) == 1


async def test_prompt_chain_improves_and_polishes_a_flat_joke(app, server):
    server.script = in_turn("Flat.", "Better.", "Polished.")
    assert (await app.run("gallery:prompt-chain", "Cats")).output == "Polished."
    assert all(
        given in request.user for given, request in zip(("Cats", "Flat.", "Better."), server.requests, strict=True)
    )


async def test_fan_out(app, server):
    together = threading.Barrier(3, timeout=10)
    server.script = lambda request: (together.wait(), re.search("joke|story|poem", request.text)[0].upper())[1]
    result = await app.run("gallery:fan-out", "The sea")
    assert re.findall("[A-Z]{4,}", result.output) == ["JOKE", "STORY", "POEM"]
    assert all("The sea" in request.user for request in server.requests)


@pytest.mark.parametrize("kind", ["story", "joke", "poem"])
async def test_pick_one(app, server, kind):
    server.script = in_turn({"branch": kind, "intent": "Asked for"}, "Written")
    result = await app.run("gallery:pick-one", "Foxes")
    assert result.state == {"writer": "Written", kind: "Written"}
    router, writer = server.requests
    assert router.schema["properties"]["branch"]["enum"] == ["story", "joke", "poem"]
    assert "Foxes" in writer.user


async def test_report_writer_joins_sections_in_the_planned_order(app, server):
    def script(request):
        if request.schema:
            return {"sections": [{"name": f"Title{n}", "description": f"About{n}"} for n in range(5)]}
        (number,) = re.findall(r"About(\d)", request.user)
        return Reply(f"Body{number}", delay=0.1 if number == "0" else 0)

    server.script = script
    result = await app.run("gallery:report-writer", "Bees")
    assert result.output == "\n\n".join(["# Bees", *(f"## Title{n}\n\nBody{n}" for n in range(5))])
    assert len(server.requests) == 6
    assert all("Bees" in request.user for request in server.requests)


async def test_evaluator_tries_again_with_the_feedback(app, server):
    server.script = in_turn("One", {"grade": "fail", "feedback": "Add a pun"}, "Two", {"grade": "pass", "feedback": ""})
    assert (await app.run("gallery:evaluator", "Coffee")).output == "Two"
    _, first_grading, retry, second_grading = server.requests
    assert "One" in first_grading.user
    assert all(words in retry.user for words in ("Coffee", "One", "Add a pun"))
    assert "Two" in second_grading.user


async def test_evaluator_stops_at_its_cap(app, server):
    server.script = lambda request: {"grade": "fail", "feedback": "No"} if request.schema else "Joke"
    result = await app.run("gallery:evaluator", "Coffee")
    assert (result.output, len(server.requests)) == ("Joke", 6)
    assert "After 3 rounds" in app.entries(result)["attempts", ""].detail["why"]


async def test_writing_assistant_revises_with_all_the_feedback(app, server):
    def review(verdict, feedback):
        return {"verdict": verdict, "feedback": feedback}

    server.script = in_turn(
        "Text1", review("revise", "Note1"), "Text2", review("revise", "Note2"), "Text3", review("ready", "Good")
    )
    assert (await app.run("gallery:writing-assistant", "A note")).output == "Text3"
    assert [sorted(re.findall(r"(?:Text|Note)\d", request.user)) for request in server.requests] == [
        [],
        ["Text1"],
        ["Note1", "Text1"],
        ["Text2"],
        ["Note1", "Note2", "Text2"],
        ["Text3"],
    ]


async def test_an_email_is_redrafted_until_it_is_approved(app, server):
    server.script = in_turn("Draft1", "Draft2", "Draft3")
    result = await app.run("gallery:email-approval", "Ask for a day off")
    for number in (1, 2):
        assert result.waiting[0].value == f"Draft{number}"
        result = await app.answer(result, approved=False, comment=f"Comment{number}")
    assert (await app.answer(result, value="Draft3, edited")).output == "Draft3, edited"
    assert len(server.requests) == 3
    assert sorted(re.findall(r"(?:Draft|Comment)\d", server.requests[-1].user)) == ["Comment1", "Comment2", "Draft2"]
