"""Adding, moving, wrapping and removing steps and branches."""

import pytest

from builder import edits as e
from builder.edits.palette import entries
from builder.tree import find
from nodes_library import limits
from tests.support.canvas import shape
from tests.support.harness import flow, group, text

A, B, C, D = (text(name, name) for name in "abcd")
FLOW = flow(A, group("g", x=[B], y=[C, D]))
G = {"g": {"x": ["b"], "y": ["c", "d"]}}


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (e.Add(entry="llm"), ["a", G, "ai_model"]),
        (e.Add(entry="agent", to=e.Next(at="before", step="a")), ["agent", "a", G]),
        (e.Add(entry="agent", to=e.End(step="g", branch="x")), ["a", {"g": {"x": ["b", "agent"], "y": ["c", "d"]}}]),
        (e.Add(entry="agent", to=e.Beside(at="left", step="a")), [{"group": {"agent": ["agent"], "a": ["a"]}}, G]),
        (
            e.Add(entry="agent", to=e.Beside(at="right", step="b")),
            ["a", {"g": {"x": ["b"], "agent": ["agent"], "y": ["c", "d"]}}],
        ),
        (e.Move(steps=["a"], to=e.End()), [G, "a"]),
        (e.Move(steps=["a"], to=e.Next(at="after", step="a")), ["a", G]),
        (e.Move(steps=["d", "a"], to=e.Next(at="before", step="b")), [{"g": {"x": ["a", "d", "b"], "y": ["c"]}}]),
        (e.Move(steps=["g", "c"], to=e.Next(at="before", step="a")), [G, "a"]),
        (e.Move(steps=["a"], to=e.NewBranch(step="g")), [{"g": {**G["g"], "a": ["a"]}}]),
        (
            e.Move(steps=["c"], to=e.Beside(at="right", step="d")),
            ["a", {"g": {"x": ["b"], "y": [{"group": {"d": ["d"], "c": ["c"]}}]}}],
        ),
        (e.Delete(steps=["c", "d", "a"]), [{"g": {"x": ["b"], "y": []}}]),
        (e.Duplicate(steps=["g"]), ["a", G, {"g_2": {"x": ["b_2"], "y": ["c_2", "d_2"]}}]),
        (e.Wrap(steps=["a", "g"], entry="repeat"), [{"repeat": ["a", G]}]),
        (e.Wrap(steps=["a", "g"], entry="parallel"), [{"parallel": {"a": ["a"], "g": [G]}}]),
        (e.Wrap(steps=["a"], entry="if"), [{"if_else": {"yes": ["a"], "no": []}}, G]),
        (e.Unwrap(step="g"), ["a", "b", "c", "d"]),
        (e.AddBranch(step="g"), ["a", {"g": {**G["g"], "branch_3": []}}]),
        (e.RemoveBranch(step="g", branch=1), ["a", {"g": {"x": ["b"]}}]),
        (e.MoveBranch(step="g", branch="y", to=0), ["a", {"g": {"y": ["c", "d"], "x": ["b"]}}]),
    ],
)
def test_an_edit_gives_this_shape(edit, expected):
    assert repr(shape(e.apply(FLOW, edit).document)) == repr(expected)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (e.Move(steps=["g"], to=e.Next(at="after", step="b")), "into or beside itself"),
        (e.Move(steps=["g"], to=e.End(step="g", branch=0)), "into or beside itself"),
        (e.Add(entry="agent", to=e.End(step="a")), "cannot hold steps"),
        (e.Add(entry="teleport"), "no 'teleport'"),
        (e.Delete(steps=["gone"]), "'gone' is no longer"),
        (e.Wrap(steps=["a", "b"], entry="repeat"), "follow one another"),
        (e.GiveRouter(step="a", entry="router"), "has no branches"),
        (e.Rename(step="a", to="b"), "already called 'b'"),
        (e.Rename(step="a", to="1st"), "cannot be a name"),
        (e.RenameBranch(step="g", branch=0, to="y"), "already has a branch"),
        (e.SetSetting(step="g", path="branches[0].steps", value=[]), "not settings"),
        (e.Paste(content=[{"id": "p", "type": "repeat", "steps": "none"}]), "must be lists"),
        (e.SetSetting(step="a", path="text", value="x" * limits.FLOW_FILE_BYTES), "5 MB"),
        (e.Paste(content=[text(f"s{n}", "") for n in range(limits.STEPS)]), "2,000 steps"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_edit_that_does_not_fit_is_refused_in_words(edit, words):
    with pytest.raises(e.EditError, match=words):
        e.apply(FLOW, edit)


def test_nesting_stops_at_the_limit_that_saving_has(flows):
    document = flow(A)
    with pytest.raises(e.EditError, match="20 deep"):
        for _ in range(limits.NESTING + 1):
            document = e.apply(document, e.Wrap(steps=["a"], entry="repeat")).document
    assert flows.problems(flows.create(document).document) == []


@pytest.mark.parametrize("entry", entries())
def test_a_dropped_step_is_selected_and_has_no_problem(flows, entry):
    outcome = e.apply(flow(), e.Add(entry=entry))
    assert outcome.selection.steps == (outcome.document["steps"][0]["id"],)
    assert flows.problems(outcome.document) == []


def test_a_group_still_runs_when_it_gets_a_router_or_a_branch(flows):
    document = FLOW
    for edit in (
        e.GiveRouter(step="g", entry="if"),
        e.AddBranch(step="g"),
        e.GiveRouter(step="g", entry="router"),
        e.SetSetting(step="g", path="router.by", value="rules"),
    ):
        document = e.apply(document, edit).document
        assert flows.problems(document) == []
    assert find(document, "g")["router"] == {"by": "rules", "pick": "one"}


def test_a_new_branch_goes_ahead_of_otherwise():
    outcome = e.apply(e.apply(flow(), e.Add(entry="if")).document, e.AddBranch(step="if_else"))
    assert [branch["name"] for branch in outcome.document["steps"][0]["branches"]] == ["yes", "branch_3", "no"]
    assert outcome.selection.branch == 1


def test_settings_are_set_and_unset_by_path():
    document = FLOW
    for edit in (
        e.SetSetting(step="g", path="branches[1].examples[0]", value="hello"),
        e.SetSetting(path=("constants", "a.b"), value=1),
        e.UnsetSetting(step="a", path="text"),
        e.UnsetSetting(step="a", path="never.there"),
    ):
        document = e.apply(document, edit).document
    assert find(document, "g")["branches"][1]["examples"] == ["hello"]
    assert document["constants"] == {"a.b": 1}
    assert find(document, "a") == {"id": "a", "type": "template"}
