import json
import random

import pytest
from sqlalchemy import func, select

from builder.edits import SetSetting
from flowloom.editing import Editor
from flowloom.flows import NotFound
from nodes_library.errors import FlowloomError
from storage.tables.versions import drafts
from storage.tables.versions import versions as table
from tests.support.harness import flow, text

pytestmark = pytest.mark.anyio


def write(editor, value, step="a"):
    editor.apply(SetSetting(step=step, path="text", value=value))


def kept(versions, editor):
    """The first step's text in each version, oldest first."""
    flow_id = editor.flow.id
    return [versions.document(flow_id, each.number)["steps"][0]["text"] for each in reversed(versions.list(flow_id))]


async def test_each_burst_of_work_leaves_one_version(wait, versions, editor):
    for burst in "xyz":
        for number in range(20):
            write(editor, f"{burst}{number}")
            wait(5)
        wait(3600)
    assert kept(versions, editor) == ["one", "x19", "y19"]
    assert versions.list(editor.flow.id)[-1].reason == "As first saved"


async def test_work_without_a_pause_leaves_a_version_every_quarter_of_an_hour(wait, versions, editor):
    for minute in range(50):
        write(editor, str(minute))
        wait(60)
    assert kept(versions, editor) == ["one", "14", "29", "44"]


async def test_restoring_keeps_the_newest_state_and_can_be_undone(versions, editor, other_tab):
    write(editor, "mine")
    write(other_tab, "theirs", step="b")
    newest = other_tab.document
    versions.restore(editor, 1)
    assert editor.document == flow(text("a", "one"), text("b", "two"))
    last = versions.list(editor.flow.id)[0]
    assert (last.reason, versions.document(editor.flow.id, last.number)) == ("Before restoring version 1", newest)
    editor.undo()
    assert editor.document == newest


async def test_a_save_in_the_middle_of_a_restore_is_kept_too(versions, editor, other_tab, monkeypatch):
    write(editor, "mine")
    keep, late = versions.keep, ["late"]

    def keep_then_lose_the_race(*arguments):
        keep(*arguments)
        if late:
            other_tab.refresh()
            write(other_tab, late.pop())

    monkeypatch.setattr(versions, "keep", keep_then_lose_the_race)
    versions.restore(editor, 1)
    assert kept(versions, editor) == ["one", "mine", "late"]
    assert (editor.document["steps"][0]["text"], editor.conflicts) == ("one", [])


async def test_naming_the_present_state_makes_one_version_of_it(versions, editor):
    write(editor, "good")
    flow_id = editor.flow.id
    assert versions.name(flow_id, None, "Draft") == versions.name(flow_id, None, " 发布\n 1 ") == 2
    assert [each.name for each in versions.list(flow_id)] == ["发布 1", ""]
    with pytest.raises(FlowloomError, match="at most 100"):
        versions.name(flow_id, 1, "x" * 101)
    with pytest.raises(NotFound, match="no version 9"):
        versions.restore(editor, 9)


@pytest.mark.parametrize("keep_mine", [True, False])
async def test_both_sides_of_a_conflict_can_be_had_again(versions, editor, other_tab, keep_mine):
    write(other_tab, "theirs")
    write(editor, "mine")
    versions.set_aside(editor.flow.id, editor.conflict)
    versions.settle(editor, keep_mine=keep_mine)
    assert editor.document["steps"][0]["text"] == ("mine" if keep_mine else "theirs")
    assert ("theirs" if keep_mine else "mine") in kept(versions, editor)


async def test_two_hundred_versions_of_a_large_flow_take_less_room_than_two_copies(app, versions):
    words = random.Random(1)
    document = flow(*(text(f"s{number}", words.randbytes(150).hex()) for number in range(500)))
    flows, texts = app.studio.flows, {}
    saved = flows.create(document)
    for _ in range(200):
        words.choice(document["steps"])["text"] += " and one more sentence."
        saved = flows.save(saved.id, document, saved.revision)
        texts[versions.keep(saved.id)] = json.dumps(document)
    with app.studio.database.transaction() as connection:
        assert connection.scalar(select(func.sum(func.length(table.c.content)))) < 2 * len(json.dumps(document))
        assert connection.scalar(select(func.count(table.c.base.distinct()))) > 1
    assert {number: json.dumps(versions.document(saved.id, number)) for number in texts} == texts


async def test_the_bin_keeps_versions_and_purging_removes_only_that_flows(app, versions, editor):
    flows = app.studio.flows
    other = Editor(flows, flows.duplicate(editor.flow.id).id)
    for each in (editor, other):
        write(each, "changed")
        versions.store.put_draft(each.flow.id, "steps: [", each.document)
    flows.delete(editor.flow.id)
    assert kept(versions, editor) == ["one"]
    flows.purge(editor.flow.id)
    with app.studio.database.transaction() as connection:
        assert [list(connection.scalars(select(each.c.flow))) for each in (table, drafts)] == [[other.flow.id]] * 2
