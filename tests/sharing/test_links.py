import asyncio
import threading

import pytest

from flowloom.debugging.pins import Pins
from flowloom.flows import NotFound
from flowloom.results import OpenQuestion
from flowloom.sharing.allowance import LimitReached
from flowloom.sharing.keys import Keys
from flowloom.sharing.links import Links, Rules
from flowloom.sharing.visits import Visit, Visits
from tests.support.commands import command
from tests.support.harness import flow, harness, llm, text
from tests.support.model_server import ModelServer, Reply

pytestmark = pytest.mark.anyio


def published(app, document, **rules):
    link = app.studio.part(Links).publish(app.studio.flows.create(document).id, Rules(**rules))
    return Visit.of(link, "s" * 32)


async def say(app, visit, message="x"):
    return await app.studio.runs.wait(await app.studio.part(Visits).send(visit, message, {}))


async def test_a_link_takes_edits_only_when_it_is_updated_and_pins_never(app):
    links, visit = app.studio.part(Links), published(app, flow(text("a", "one")))
    edited = app.studio.flows.save(visit.link.flow, flow(text("a", "two")), 1)
    app.studio.part(Pins).pin(edited.id, edited.document, "a", "pinned")
    assert ((await say(app, visit)).output, links.is_latest(visit.link)) == ("one", False)
    updated = links.update(visit.link.id)
    assert ((await say(app, Visit(updated, visit.chat))).output, links.is_latest(updated)) == ("two", True)
    assert (updated.path, app.studio.history.chats.latest(edited.id, 5)) == (visit.link.path, [])


async def test_limits_outlast_a_restart_in_the_middle_of_a_run(home, database_url):
    asked = threading.Event()
    with ModelServer(lambda _: asked.set() or Reply("", delay=60)) as model:
        async with harness(home, model.url, database_url=database_url) as app:
            by_calls = published(app, flow(llm("a", "x")), model_calls_per_day=1)
            by_rate = published(app, flow(), messages_per_minute=1)
            await app.studio.part(Visits).send(by_calls, "x", {})
            assert await asyncio.to_thread(asked.wait, 60)
            await say(app, by_rate)
        async with harness(home, model.url, database_url=database_url) as app:
            for visit, words in ((by_rate, "too many messages"), (by_calls, "limit for today")):
                with pytest.raises(LimitReached, match=words):
                    await say(app, Visit.of(visit.link, "another visitor's secret, long enough"))


async def test_the_owner_finds_the_approvals_that_are_theirs(home, database_url):
    async with harness(home, database_url=database_url) as app:
        links, visit = app.studio.part(Links), published(app, flow({"id": "ok", "type": "approval"}))
        trusted = Visit.of(links.publish(visit.link.flow, Rules(visitors_approve=True)), "s" * 32)
        waiting = await say(app, visit)
        await say(app, trusted)
        await app.run(visit.link.flow, "the owner's own")
        assert [approval.run.id for approval in links.approvals(visit.link.flow)] == [waiting.run]
        cut_off = OpenQuestion(id="send:again 1", step="send", kind="cut_off", message="")
        assert not trusted.link.rules.lets_visitors_answer(cut_off)


async def test_links_and_keys_go_when_their_flow_does(app):
    links, keys, link = app.studio.part(Links), app.studio.part(Keys), published(app, flow()).link
    key = keys.create("k", link.flow)
    app.studio.flows.delete(link.flow)
    app.studio.flows.restore(link.flow)
    assert (links.opened_by(link.token), (await keys.access(key)).flow) == (link, link.flow)
    app.studio.flows.delete(link.flow)
    app.studio.flows.purge(link.flow)
    assert await keys.access(key) is None
    with pytest.raises(NotFound):
        links.opened_by(link.token)


def test_links_are_managed_from_the_command_line(tmp_path):
    (tmp_path / "a.yaml").write_text("flowloom: 1\nname: Desk\nsteps: []")
    command("import", "a.yaml")
    assert command("link", "create", "Desk", "--messages-per-minute=0").exit_code == 2
    path = command("link", "create", "Desk", "--show-canvas").stdout.strip()
    link_id, listed, name = command("link", "list").stdout.split()
    assert (listed, name, len(path)) == (path, "Desk", 35)
    assert [command("link", "revoke", link_id).exit_code for _ in range(2)] == [0, 2]
