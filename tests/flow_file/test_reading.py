import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builder.flow_file import UnreadableFlow, lines_of, read_flow, write_yaml
from tests.support.harness import flow, group, text

HEAD = "flowloom: 1\n"


def nested(depth):
    return text("leaf", "x") if not depth else group(f"g{depth}", only=[nested(depth - 1)])


def test_yaml_1_2_keeps_words_times_and_dates_as_text():
    read = read_flow(HEAD + "constants: {a: no, b: 12:30, c: 2027-01-02, d: 010, e: 1e3, on: true, 7: ~, f: 1_000}")
    assert read["constants"] == {
        "a": "no",
        "b": "12:30",
        "c": "2027-01-02",
        "d": 10,
        "e": 1000,
        "on": True,
        "7": None,
        "f": "1_000",
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("write", [write_yaml, lambda value: json.dumps(value, indent="\t")])
def test_a_file_saved_on_windows_reads_the_same(encoding, write):
    document = flow(text("回答", "one\ntwo 😀\n"))
    assert read_flow(write(document).replace("\n", "\r\n").encode(encoding)) == document


@pytest.mark.parametrize("write", [write_yaml, lambda value: json.dumps(value, indent=1) + "\n"])
def test_a_flow_copied_with_its_code_fence_reads_the_same(write):
    document = flow(text("a", "😀\n```\ncode\n```\n"))
    fenced = f"```yaml\n{write(document)}```\n"
    assert read_flow(fenced) == read_flow(fenced.replace("\n", "\r\n").encode("utf-8-sig")) == document
    assert lines_of("```\nflowloom: 1\nname: a\n```", [("name",)]) == [3]


values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text()
    | st.sampled_from(["no", "1e3", "0o7", "010", "<<", "~", "a\n b \n\n", " x", "=", "a\r\nb", "a\x85b"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.text() | st.sampled_from(["<<", "1", "null", "\xa0x"]), inner, max_size=3)
    ),
)


@given(values)
def test_writing_and_reading_changes_nothing(value):
    document = flow(constants={"value": value})
    assert json.dumps(read_flow(write_yaml(document))) == json.dumps(document)


BOMB = HEAD + "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("", "not a Flowloom flow"),
        ('{"nodes": [], "edges": []}', "not a Flowloom flow"),
        ("flowloom: 2\nsteps: []", "format 2.*Upgrade"),
        (HEAD + "steps:\n\t- id: a", "Line 3"),
        (HEAD + "steps:\n  - text: {{ input }}", "Line 3.*quotes"),
        ("flowloom:\xa01\nname: a", "Line 1: .*no-break"),
        (HEAD + "steps:\n\xa0\xa0- id: a", "Line 3: .*no-break"),
        (HEAD + "name：客服\nsteps: []", "Line 2: .*full-width colon"),
        ('// saved today\n{\n"flowloom": 1}', "Line 1: a comment"),
        (HEAD + "name: a\nname: b", "Line 3: 'name' is given twice"),
        ('{"flowloom": 1,\n"name": "a",\n"name": "b"}', "Line 3: 'name' is given twice"),
        (HEAD + "x: !!python/object/apply:os.getcwd []", "Line 2"),
        (HEAD + "x: !!binary aGk=", "only text, numbers"),
        ('{"flowloom": 1, "x": NaN}', "only text, numbers"),
        ((HEAD + "name: 客服").encode("gbk"), "UTF-8"),
        (HEAD + "#" * 5_000_000, "5 MB"),
        (BOMB, "5 MB"),
        (HEAD + "steps: &me [{id: a, steps: *me}]", "20 levels"),
        (HEAD + "x: " + "[" * 100_000, "20 levels"),
        ('{"flowloom": 1, "x": ' + "[" * 500 + "]" * 500 + "}", "20 levels"),
        (json.dumps(flow(nested(21))), "20 levels"),
        (json.dumps(flow(*[text("a", "x")] * 2001)), "2,000 steps"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "bytes",
)
def test_a_file_that_cannot_be_read_gets_its_cause(source, words):
    with pytest.raises(UnreadableFlow, match=words):
        read_flow(source)


@pytest.mark.anyio
async def test_a_flow_at_the_limits_runs(app):
    assert (await app.run(write_yaml(flow(nested(20))))).state["leaf"] == "x"
    assert (await app.run(flow(*(text(f"s{n}", "{{ previous }}") for n in range(2000))), "m")).output == "m"
