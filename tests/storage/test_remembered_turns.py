"""A chat's requests are stored without the turns that they repeat, and read back as they were sent."""

import json
import random

import pytest
from sqlalchemy import select

from flowloom.debugging.stored import StoredRuns
from storage.tables import journal, runs
from tests.support.harness import flow, harness, llm
from tests.support.model_server import Failure, ModelServer, calls

pytestmark = pytest.mark.anyio


def sent(app, result):
    opened = app.studio.part(StoredRuns).open(result.run)
    return [opened.request(entry) for entry in opened.entries if entry.model_calls]


async def test_every_request_of_a_long_chat_is_read_back_exactly(home, database_url):
    def answer(request):
        if request.last == "fail":
            return Failure(400, "No.")
        return calls(("add", {"a": 1, "b": 2})) if request.last == "add" and "tools" in request else "same"

    agent = {"id": "agent", "type": "agent", "instructions": "{{ input }}", "tools": ["add"], "memory": True}
    document = flow(agent, llm("after", "{{ input }}", memory=True))
    messages = random.Random(1).choices(["same", "same", "add", "fail", "other", "long " * 2000], k=45)
    with ModelServer(answer) as model:
        async with harness(home, model.url, database_url=database_url) as app:
            results = [await app.run(document, message, thread="chat") for message in messages]
            assert [request for result in results for request in sent(app, result)] == model.requests


async def test_a_message_is_stored_no_more_often_in_a_long_chat_and_goes_with_its_runs(home, database_url):
    with ModelServer(lambda _: "Noted") as model:
        async with harness(home, model.url, database_url=database_url) as app:
            document = flow(llm("say", "{{ input }}", memory=True))
            results = [await app.run(document, f"<{number}>", thread="chat") for number in range(30)]
            with app.studio.database.transaction() as connection:
                stored = json.dumps(list(connection.scalars(select(journal.c.detail))))
                connection.execute(runs.delete().where(runs.c.id.in_([each.run for each in results[:27]])))
            assert [stored.count(f"<{number}>") for number in range(3, 30)] == [1] * 27
            [last] = sent(app, results[-1])
    asked = [message["content"] for message in last["messages"] if "removed" not in message["content"]]
    assert (len(last["messages"]), asked) == (41, ["Noted", "<27>", "Noted", "<28>", "Noted", "<29>"])
