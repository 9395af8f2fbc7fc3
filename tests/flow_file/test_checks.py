import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from builder.checks import check, with_lines
from builder.flow_file import read_flow
from builder.references import rewrite
from flowloom import gallery
from nodes_library.documents import sample
from nodes_library.plugins import installed_tools, node_types
from tests.support.harness import flow, group, text


class Installed:
    tools = installed_tools()

    def flow(self, reference):
        return gallery.example(reference.removeprefix(gallery.PREFIX))

    def collections(self):
        return [sample.NAME]


def messages(document):
    return "\n".join(map(str, check(document, Installed())))


def router(by, *branches):
    return {"id": "r", "type": "parallel", "router": {"by": by}, "branches": list(branches)}


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([text("a", "{{ b }}"), text("b", "x")], ["'a'", "'b'", "not run yet"]),
        ([text("a", "{{ a }}")], ["not run yet"]),
        (
            [{"id": "e", "type": "for_each", "steps": [text("in_map", "x")]}, text("a", "{{ in_map }}")],
            ["each item of 'e'"],
        ),
        ([text("a", "{{ item }}")], ["only inside a For each"]),
        ([text("a", "{{ Input }}")], ["Did you mean 'input'"]),
        ([text("a", "{{ inputs.city }}")], ["'inputs' has no 'city'"]),
        ([text("a", "{{ chat.city }}")], ["'chat' has no 'city'"]),
        ([group("g", order=[]), text("a", "{{ g.oder }}")], ["Did you mean 'order'"]),
        ([text("a", "{{ input | shout }}")], ["no filter 'shout'"]),
        ([text("a", "{% if input %}")], ["'a'", "cannot be filled in"]),
        ([text("a", "{% include 'x' %}")], ["cannot be filled in"]),
        ([{"id": "c", "type": "code", "source": "n = 1\nlen(sumary) + n"}], ["'c'", "'sumary'"]),
        ([text("1st", "x")], ["digit"]),
        ([text("input", "x"), text("contains", "x")], ["'input' already", "'contains' already"]),
        ([{"id": "a", "type": "Template", "text": "x"}], ["Did you mean 'template'"]),
        ([{"id": "a", "type": "llm", "promt": "x"}], ["Did you mean 'prompt'"]),
        ([{"id": "a", "type": "template"}], ["`text` is missing"]),
        ([{"id": "a", "type": "repeat", "max_rounds": 1001}], ["max_rounds", "1000"]),
        ([{"type": "template", "text": "x"}, "hello"], ["needs an `id`", "not a step"]),
        ([router("rules", {"name": "x"})], ["'x' can never be picked"]),
        ([router("rules", {"name": "x", "when": [{"op": "matches", "to": "("}]})], ["not a valid pattern"]),
        ([router("rules", {"name": "x", "when": [{"op": "is", "to": "a"}]})], ["branches[1].when[1].op", "equals"]),
        (
            [router("model", {"name": "x", "otherwise": True}, {"name": "x", "otherwise": True})],
            ["Two branches", "Only one"],
        ),
        ([{"id": "f", "type": "flow", "flow": "nowhere"}], ["no saved flow 'nowhere'"]),
    ],
)
def test_a_problem_names_its_step_and_cure(steps, words):
    found = messages(flow(*steps))
    assert all(word in found for word in words), found


def test_problems_have_the_line_of_their_setting():
    source = "flowloom: 1\nsteps:\n  - id: a\n    type: template\n    text: '{{ nope }}'\n  - id: b\n    type: warp\n"
    problems = with_lines(check(read_flow(source), Installed()), source)
    assert [(problem.step, problem.line) for problem in problems] == [("a", 5), ("b", 7)]


@pytest.mark.parametrize(
    "entry",
    [(name, entry) for name, node in node_types().items() for entry in node.palette],
    ids=lambda pair: pair[1].key,
)
def test_every_palette_entry_has_no_problem_as_dropped(entry):
    assert messages(flow({"id": "new", "type": entry[0], **entry[1].settings})) == ""


KEYS = sorted({name for node in node_types().values() for name in node.model_fields} | {"type", "name", "when", "by"})
junk = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | st.sampled_from(["", "a", "{{ a }}", "{{", "rules", *node_types()]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=12,
)
odd_steps = st.builds(
    lambda kind, more: {"id": "a", "type": kind, **more},
    st.sampled_from(sorted(node_types())),
    st.dictionaries(st.sampled_from(KEYS), junk, max_size=3),
)


@settings(max_examples=300)
@given(st.lists(odd_steps | junk, max_size=3))
def test_any_data_gets_sentences_and_never_an_exception(steps):
    assert all(problem.message for problem in check(flow(*steps), Installed()))


def test_renaming_rewrites_exactly_the_right_names():
    before = "{{ Set }} {{ Set1 }} Set {{ x.Set }} {{ 'Set' }} {% if Set.a %}{{ x[Set] | append: Set }}{% endif %}"
    after = "{{ 新 }} {{ Set1 }} Set {{ x.Set }} {{ 'Set' }} {% if 新.a %}{{ x[新] | append: 新 }}{% endif %}"
    assert rewrite(text("t", before), {"Set": "新"})["text"] == after
    code = {"type": "code", "source": "é = 'Set' + Set + Set1  # Set\n[Set for Set in Set], f'{Set}', x.Set"}
    assert (
        rewrite(code, {"Set": "new"})["source"]
        == "é = 'Set' + new + Set1  # Set\n[Set for Set in new], f'{new}', x.Set"
    )
    rule = router("rules", {"name": "Set", "when": [{"value": "{{ Set }}", "to": "Set"}]})
    assert rewrite(rule, {"Set": "new"})["branches"] == [{"name": "Set", "when": [{"value": "{{ new }}", "to": "Set"}]}]
