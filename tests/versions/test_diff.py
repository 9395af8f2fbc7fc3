from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builder.checks import shape_problems
from builder.diff import Diff, SettingChange
from builder.edits import Delete, EditError, Move, Next, Rename, Unwrap, Wrap, apply
from builder.tree import walk
from flowloom import gallery
from tests.support.harness import flow, group, llm, text

A, B, C, D = (text(name, f"text of {name * 3}") for name in "abcd")


def ids(owner):
    return [step["id"] for step in walk(owner)]


def test_added_removed_changed_and_moved_steps_are_told_apart():
    before = flow(A, B, C, D, llm("e", "Hi"))
    after = flow(D, A, {**C, "text": "other"}, llm("e", "Hi"), {"id": "f", "type": "approval"})
    diff = Diff(before, after)
    assert diff.marks == {"d": "moved", "c": "changed", "f": "added", "b": "removed"}
    assert ids(diff.document) == ["d", "a", "b", "c", "e", "f"]
    assert diff.steps[0].moved == "to the start"
    assert diff.steps[1].settings == [SettingChange("Text", "text of ccc", "other")]


def test_a_rename_is_one_change_and_its_readers_are_not_marked():
    before = flow(A, text("b", "{{ a }}!"), {"id": "c", "type": "code", "source": "a + b"})
    after = apply(apply(before, Rename(step="a", to="甲")).document, Rename(step="b", to="second")).document
    found = [(each.step, each.renamed_from, each.settings, each.moved) for each in Diff(before, after).steps]
    assert found == [("甲", "a", [], ""), ("second", "b", [], "")]


def test_a_step_that_was_renamed_and_reworded_is_still_itself_but_an_unrelated_one_is_not():
    before = flow(A, llm("old", "Write a short poem about the sea"), B)
    [change] = Diff(before, flow(A, llm("new", "Write a long poem about the sea"), B)).steps
    assert (change.renamed_from, [each.title for each in change.settings]) == ("old", ["Prompt"])
    assert Diff(before, flow(A, llm("new", "Translate to French"), B)).marks == {"new": "added", "old": "removed"}


def test_settings_are_put_in_the_words_of_the_form_and_a_default_written_out_is_no_change():
    def routed(router, **branch):
        return flow({"id": "g", "type": "parallel", "router": router, "branches": [{"steps": [A], **branch}]})

    before = routed({"by": "rules"}, name="x", when=[{"op": "equals", "to": "1"}])
    after = routed({"by": "rules", "pick": "many"}, name="y", when=[{"op": "less_than", "to": "1"}], otherwise=True)
    [change] = Diff(before, after).steps
    assert change.settings == [
        SettingChange("Router › Pick", "One", "All that fit"),
        SettingChange("y › Branch name", "x", "y"),
        SettingChange("y › Conditions", "Test: is · With: 1", "Test: is less than · With: 1"),
        SettingChange("y › Take it when nothing else fits", "No", "Yes"),
    ]
    assert not Diff(flow({"id": "m", "type": "llm"}), flow(llm("m", "{{ previous }}", memory=False)))


def test_values_that_only_look_alike_and_unknown_settings_still_show():
    before = flow({"id": "s", "type": "set", "name": "n", "value": 1}, {"id": "u", "type": "teleport", "to": "Mars"})
    after = flow({"id": "s", "type": "set", "name": "n", "value": "1"}, {"id": "u", "type": "teleport"}, name="Other")
    diff = Diff(before, after)
    assert [each.settings for each in diff.steps] == [
        [SettingChange("Value", "1", "'1'")],
        [SettingChange("to", "Mars", "")],
    ]
    assert diff.settings == [SettingChange("Name", "Test", "Other")]


def test_a_removed_branch_is_drawn_with_its_steps_but_without_those_that_moved_out():
    diff = Diff(flow(group("g", left=[A], right=[B, C])), flow(group("g", left=[A]), C))
    assert diff.marks == {"g": "changed", "c": "moved", "b": "removed"}
    assert diff.document == flow(group("g", left=[A], right=[B]), C)
    assert diff.steps[0].settings == [SettingChange("Branch", "right", "")]


def test_reordering_branches_moves_no_step():
    [change] = Diff(flow(group("g", x=[A], y=[B])), flow(group("g", y=[B], x=[A]))).steps
    assert change.settings == [SettingChange("Order of branches", "x, y", "y, x")]


@pytest.mark.parametrize("broken", [{"branches": "no"}, {"branches": [1, {"name": "x"}]}, {"router": [1], "steps": 3}])
def test_a_faulty_flow_can_be_compared(broken):
    sound, faulty = flow(group("g", x=[A], y=[B])), flow({"id": "g", "type": "parallel", **broken})
    assert Diff(sound, faulty).marks == {"g": "changed", "a": "removed", "b": "removed"}
    assert Diff(faulty, sound).marks == {"g": "changed", "a": "added", "b": "added"}
    assert {"a", "b"} <= set(ids(Diff(sound, faulty).document))


@given(st.sampled_from(gallery.names()), st.data())
def test_after_any_edits_each_step_of_both_flows_is_drawn_once(name, data):
    before = after = gallery.example(name)
    for number in range(data.draw(st.integers(0, 5))):
        if not ids(after):
            break
        one, other = (data.draw(st.sampled_from(ids(after))) for _ in range(2))
        edits = [
            Delete(steps=[one]),
            Rename(step=one, to=f"name_{number}"),
            Move(steps=[one], to=Next(at="after", step=other)),
            Wrap(steps=[one], entry="repeat"),
            Unwrap(step=one),
        ]
        with suppress(EditError):
            after = apply(after, data.draw(st.sampled_from(edits))).document
    diff = Diff(before, after)
    renamed = {each.renamed_from for each in diff.steps}
    assert not list(shape_problems(diff.document))
    assert set(ids(diff.document)) == set(ids(after)) | (set(ids(before)) - renamed)
    assert [each for each in ids(diff.document) if diff.marks.get(each) != "removed"] == ids(after)
    assert bool(diff) == (before != after)
