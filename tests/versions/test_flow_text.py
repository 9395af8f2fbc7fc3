import pytest

from builder.edits import SetSetting
from flowloom.flow_text import FlowText
from flowloom.flows import Conflict

pytestmark = pytest.mark.anyio


@pytest.fixture
def yaml(versions, editor):
    return FlowText(versions, editor)


def texts(editor):
    editor.refresh()
    return [step["text"] for step in editor.document["steps"]]


def write(editor, step, value):
    editor.apply(SetSetting(step=step, path="text", value=value))


async def test_the_text_edits_the_flow_stays_as_typed_and_follows_an_undo(yaml, editor):
    original = yaml.text
    yaml.write(typed := "# mine\n" + original.replace("one", "no"))
    yaml.follow()
    assert (texts(editor), yaml.text) == (["no", "two"], typed)
    editor.undo()
    yaml.follow()
    assert yaml.text == original


async def test_a_flow_with_problems_is_saved_and_they_have_their_lines(yaml, editor):
    yaml.write(yaml.text.replace("two", "'{{ nobody }}'"))
    assert texts(editor) == ["one", "{{ nobody }}"]
    assert [(each.line, each.step) for each in yaml.problems()] == [(9, "b")]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [("text: one", "text: a: b", "Line 6"), ("id: b", "id: a", "Line 7"), ("flowloom: 1", "", "flowloom: 1")],
)
async def test_text_that_cannot_be_the_flow_outlasts_other_edits_and_the_tab(versions, yaml, editor, old, new, said):
    good = yaml.text
    yaml.write(broken := good.replace(old, new))
    write(editor, "b", "newer")
    yaml.follow()
    later = FlowText(versions, editor)
    assert yaml.text == later.text == broken
    assert said in str(later.problems()[0])
    assert texts(editor) == ["one", "newer"]

    later.write(good.replace("one", "mended"))
    assert texts(editor) == ["mended", "newer"]
    assert "mended" in FlowText(versions, editor).text


async def test_a_stale_text_never_overwrites_until_its_writer_says_so(versions, yaml, editor, other_tab):
    write(other_tab, "a", "theirs")
    yaml.write(mine := yaml.text.replace("one", "mine"))
    yaml.follow()
    assert isinstance(yaml.refusal, Conflict)
    assert (texts(editor), yaml.text) == (["theirs", "two"], mine)

    yaml.overwrite()
    assert texts(editor) == ["mine", "two"]
    assert versions.document(editor.flow.id, versions.list(editor.flow.id)[0].number) == other_tab.document


async def test_discarding_gives_up_only_this_tabs_text(versions, yaml, editor, other_tab):
    theirs, good = FlowText(versions, other_tab), yaml.text
    yaml.write("mine: [")
    theirs.write("theirs: [")
    yaml.discard()
    assert (yaml.text, yaml.refusal) == (good, None)
    assert FlowText(versions, editor).text == "theirs: ["
