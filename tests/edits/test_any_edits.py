"""Any sequence of edits keeps a flow well formed, can be undone exactly, and survives saving and loading."""

from contextlib import suppress

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from builder import edits as e
from builder.checks import shape_problems
from builder.edits.edit import copied
from builder.edits.palette import entries
from builder.flow_file import read_flow, write_yaml
from builder.tree import find, walk
from flowloom.canvas.view import flow_view
from flowloom.editing import Editor
from tests.support.harness import flow, group, text

STRANGER = {"id": "stranger", "type": "teleport", "to": {"far": [1, None, True]}}
START = flow(
    text("a", "{{ input }}") | {"colour": "red"},
    group("g", x=[STRANGER], y=[text("b", "{{ a }}")]),
    {"id": "loop", "type": "repeat", "steps": [text("c", "{{ g.x }}")], "between": []},
    future={"kept": True},
)
WORDS = st.sampled_from(["a", "new", "no", "订单", "two words", "", "{{ a }}", "x: [1"])
SEEDED = settings(max_examples=40, suppress_health_check=list(HealthCheck))


def edits_of(document):
    steps = list(walk(document))
    step = st.sampled_from([each["id"] for each in steps] or ["gone"])
    block = st.sampled_from([each["id"] for each in steps if {"steps", "branches"} & set(each)] or ["gone"])
    some, branch, entry = st.lists(step, min_size=1, max_size=3), st.integers(0, 2), st.sampled_from(list(entries()))
    to = st.one_of(
        st.builds(e.Next, at=st.sampled_from(["before", "after"]), step=step),
        st.builds(e.Beside, at=st.sampled_from(["left", "right"]), step=step),
        st.builds(
            e.End, step=st.none() | block, chain=st.sampled_from(["steps", "between"]), branch=st.none() | branch
        ),
        st.builds(e.NewBranch, step=block),
    )
    path = st.sampled_from(["note", "text", "router.by", "branches[0].description", "until[0].to"])
    return st.one_of(
        st.builds(e.Add, entry=entry, to=to),
        st.builds(e.Move, steps=some, to=to),
        st.builds(e.Paste, content=st.just(START["steps"]), to=to),
        st.builds(e.Duplicate, steps=some),
        st.builds(e.Delete, steps=some),
        st.builds(e.Wrap, steps=some, entry=st.sampled_from(["parallel", "router", "repeat", "for_each"])),
        st.builds(e.Unwrap, step=block),
        st.builds(e.GiveRouter, step=block, entry=st.sampled_from(["router", "if"])),
        st.builds(e.AddBranch, step=block),
        st.builds(e.RemoveBranch, step=block, branch=branch),
        st.builds(e.MoveBranch, step=block, branch=branch, to=branch),
        st.builds(e.RenameBranch, step=block, branch=branch, to=WORDS),
        st.builds(e.Rename, step=step, to=WORDS),
        st.builds(e.SetSetting, step=step, path=path, value=WORDS),
        st.builds(e.UnsetSetting, step=step, path=path),
    )


def ids(document):
    return {step["id"] for step in walk(document)}


@SEEDED
@given(st.data())
def test_edits_keep_the_flow_whole_and_undo_restores_it(flows, data):
    editor = Editor(flows, flows.create(START).id)
    history = [editor.document]
    for _ in range(12):
        before, untouched = editor.document, copied(editor.document)
        edit = data.draw(edits_of(before))
        with suppress(e.EditError):
            editor.apply(edit)
        after = editor.document
        assert before == untouched
        assert not list(shape_problems(after))
        assert after["future"] == START["future"]
        assert all(step["to"] == STRANGER["to"] for step in walk(after) if step["type"] == "teleport")
        assert isinstance(edit, e.Delete | e.Unwrap | e.RemoveBranch | e.Rename) or ids(before) <= ids(after)
        assert len(flow_view(after, editor.problems)["steps"]) == len(after["steps"])
        if after != before:
            history.append(after)
    assert flows.get(editor.flow.id).document == read_flow(write_yaml(editor.document)) == history[-1]
    for earlier in reversed(history[:-1]):
        editor.undo()
        assert repr(editor.document) == repr(earlier)
    assert not editor.can_undo
    while editor.can_redo:
        editor.redo()
    assert repr(flows.get(editor.flow.id).document) == repr(history[-1])


@SEEDED
@given(st.data())
def test_no_undo_in_one_tab_loses_what_another_wrote(flows, data):
    flow_id = flows.create(START).id
    one = Editor(flows, flow_id)
    for _ in range(5):
        with suppress(e.EditError):
            one.apply(data.draw(edits_of(one.document)))
    two = Editor(flows, flow_id)
    two.apply(e.Paste(content=[text("theirs", "precious")]))
    step = data.draw(st.sampled_from(sorted(ids(two.document))))
    two.apply(e.SetSetting(step=step, path="note", value="precious"))
    with suppress(e.EditError):
        two.apply(e.Move(steps=["theirs"], to=e.Next(at="after", step=step)))
    while one.can_undo:
        with suppress(e.EditError):
            one.undo()
    document = flows.get(flow_id).document
    assert not list(shape_problems(document))
    assert find(document, "theirs")["text"] == find(document, step)["note"] == "precious"
