"""Two processes on one database, and what each may do to a run of the other."""

import pytest

from storage.runs import StoredRun
from tests.support.harness import flow, harness, llm, text
from tests.support.outside import Outside, until

pytestmark = pytest.mark.anyio


async def test_an_outdated_attempt_can_write_nothing(home, database_url):
    async with harness(home, database_url=database_url) as app:
        store, chats = app.studio.history.runs, app.studio.history.chats
        waiting = await app.run(flow(text("a", "true"), {"id": "ok", "type": "approval"}))
        outdated = store.get(waiting.run)
        latest = store.claim(waiting.run, app.studio.runs.owners.me)
        before = store.entries(waiting.run)
        forged = before[0] | {"output": "false"}
        assert not store.save_entry(outdated, forged)
        assert not store.mark_entry(outdated, forged)
        assert not chats.keep(outdated, "name", "false")
        assert store.finish(StoredRun(**vars(outdated) | {"status": "done"}), [forged]) == "lost"
        assert app.studio.runs.owners.take_over(outdated.id, outdated.attempt) is None
        assert (store.get(waiting.run), store.entries(waiting.run)) == (latest, before)
        assert chats.values(latest.flow, latest.chat) == {}


async def test_another_process_leaves_a_live_run_alone_and_can_stop_it(home, database_url):
    with Outside() as outside:
        settings = {"database_url": database_url, "private_hosts": "127.0.0.1"}
        async with harness(home, outside.url, **settings) as app, harness(home, outside.url, **settings) as other:
            outside.hang.add("hangs")
            gate = outside.gate("slow")
            hanging = await app.start(flow(llm("a", "hangs")))
            sending = await app.start(flow(llm("a", "slow"), outside.post("send")))
            await until(lambda: len(outside.seen) == 2)
            await other.studio.runs.recover()
            assert not other.studio.runs.live and other.studio.history.run(hanging).status == "running"
            for run_id in (hanging, sending):
                await other.studio.runs.stop(run_id)
            gate.set()
            stopped = [await app.studio.runs.wait(run_id) for run_id in (hanging, sending)]
            assert [each.status for each in stopped] == ["stopped", "stopped"] and "send" not in outside.seen
            assert [(await other.resume(each)).output for each in stopped] == ["hangs", {"sent": "send"}]


async def test_a_run_whose_chat_is_deleted_elsewhere_ends_quietly(home, database_url, caplog):
    with Outside() as outside:
        async with harness(home, outside.url, database_url=database_url) as app:
            gate = outside.gate("slow")
            run_id = await app.start(flow(llm("a", "slow"), llm("b", "never")), thread="t")
            await outside.reached("slow")
            app.studio.history.chats.delete("file:test", "t")
            gate.set()
            events = [event async for batch in app.studio.runs.watch(run_id) for event in batch]
    assert events[-1] == {"type": "end", "status": "stopped"} and "never" not in outside.seen and not caplog.records
