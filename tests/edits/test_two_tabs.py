"""A stale tab never overwrites newer work, by an edit or by undo."""

import pytest

from builder import edits as e
from builder.tree import find
from flowloom.editing import Editor
from tests.support.canvas import shape
from tests.support.harness import flow, group, text


@pytest.fixture
def tabs(flows):
    saved = flows.create(flow(text("a", "old"), text("b", "{{ a }}"), group("g", x=[], y=[])))
    return Editor(flows, saved.id), Editor(flows, saved.id)


def setting(step, value, path="text"):
    return e.SetSetting(step=step, path=path, value=value)


def test_edits_to_different_things_are_both_kept(tabs):
    one, two = tabs
    one.apply(e.Add(entry="agent"))
    one.apply(e.MoveBranch(step="g", branch=1, to=0))
    two.apply(setting("g", "for y", "branches[1].description"))
    one.apply(setting("a", "new"))
    two.apply(e.Add(entry="agent"))
    assert not one.conflict and not two.conflict
    assert shape(two.document)[3:] == ["agent", "agent_2"]
    assert find(two.document, "a")["text"] == "new"
    assert find(two.document, "g")["branches"][0] == {"name": "y", "steps": [], "description": "for y"}


@pytest.mark.parametrize(("keep_mine", "kept"), [(True, "mine"), (False, "theirs")])
def test_the_same_setting_is_a_conflict_that_holds_both(flows, tabs, keep_mine, kept):
    one, two = tabs
    one.apply(setting("a", "theirs"))
    two.apply(setting("a", "mine"))
    assert (two.conflict.mine, two.conflict.theirs, two.conflict.fits) == ("mine", "theirs", True)
    assert find(flows.get(two.flow.id).document, "a")["text"] == "theirs"
    two.resolve(keep_mine=keep_mine)
    assert two.conflict is None
    assert find(flows.get(two.flow.id).document, "a")["text"] == kept


def test_the_same_value_is_no_conflict(tabs):
    for tab in tabs:
        tab.apply(setting("a", "new"))
        assert tab.conflict is None


def test_deleting_what_the_other_tab_changed_is_a_conflict(tabs):
    one, two = tabs
    one.apply(e.Add(entry="agent", to=e.End(step="g", branch=0)))
    two.apply(e.Delete(steps=["g"]))
    assert two.conflict and find(two.document, "agent")


def test_an_edit_to_a_deleted_step_is_kept_as_a_whole_flow(tabs):
    one, two = tabs
    one.apply(e.Delete(steps=["a"]))
    two.apply(setting("a", "mine"))
    assert not two.conflict.fits
    assert find(two.conflict.document, "a")["text"] == "mine"


@pytest.mark.parametrize(
    "edit",
    [
        e.Add(entry="agent", to=e.Next(at="after", step="a")),
        e.Delete(steps=["a"]),
        e.Move(steps=["a"], to=e.End()),
        e.Move(steps=["a"], to=e.End(step="g", branch=1)),
        e.Rename(step="a", to="first"),
        e.Wrap(steps=["a"], entry="repeat"),
        e.RemoveBranch(step="g", branch=1),
    ],
)
def test_undo_leaves_the_other_tabs_edits(tabs, edit):
    one, two = tabs
    expected = one.document
    one.apply(edit)
    for theirs in (setting("b", "seen", "note"), e.Add(entry="code", to=e.End(step="g", branch="x"))):
        two.apply(theirs)
        expected = e.apply(expected, theirs).document
    one.undo()
    assert one.document == expected


def test_undo_refuses_to_wipe_out_work_built_on_the_edit(tabs):
    one, two = tabs
    one.apply(setting("a", "new"))
    one.apply(e.Add(entry="agent"))
    two.refresh()
    two.apply(setting("agent", "Be kind.", "instructions"))
    with pytest.raises(e.EditError, match="another tab"):
        one.undo()
    one.undo()
    assert (find(one.document, "agent")["instructions"], find(one.document, "a")["text"]) == ("Be kind.", "old")
