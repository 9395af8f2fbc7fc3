"""The JSON Schema and the reference pages, both made from the node classes."""

import json

import pytest
from jsonschema import Draft202012Validator

from builder import manual
from builder.edits.palette import new_step
from builder.flow_file import read_flow
from builder.schema import flow_schema
from flowloom import gallery
from nodes_library.builtin import plugin
from nodes_library.node import Node, PaletteEntry
from nodes_library.settings import setting
from tests.support.commands import command
from tests.support.harness import flow, group, llm, text
from tests.support.server import ROOT

DOCS = ROOT / "docs"
SCHEMA = Draft202012Validator(flow_schema(plugin.nodes))
CASES = sorted(path for path in (ROOT / "tests/cases").glob("*.yaml") if not path.name.startswith("bad-"))


def faults(document):
    return [error.message for error in SCHEMA.iter_errors(document)]


def test_the_committed_schema_and_reference_pages_are_current():
    paths = [*DOCS.glob("nodes/*.md"), DOCS / "flow.schema.json"]
    committed = {path.relative_to(DOCS).as_posix(): path.read_text("utf-8") for path in paths}
    made = manual.files(plugin.nodes)
    stale = sorted(name for name in made | committed if made.get(name) != committed.get(name))
    assert not stale, f"Run `{manual.COMMAND}` and commit the result."


def test_the_command_prints_a_valid_schema():
    printed = json.loads(command("schema").stdout)
    Draft202012Validator.check_schema(printed)
    assert Draft202012Validator(printed).is_valid(flow(text("a", "Hello")))


def test_every_example_sound_case_and_palette_entry_fits():
    documents = {name: gallery.example(name) for name in gallery.names()}
    documents |= {path.name: read_flow(path.read_bytes()) for path in CASES}
    documents |= {entry.key: flow(new_step(entry.key) | {"id": "a"}) for node in plugin.nodes for entry in node.palette}
    documents["numbers as text"] = flow(llm("a", 7, fields=[{"name": "stars", "type": "choice", "options": [1, 2]}]))
    assert {name: found for name, document in documents.items() if (found := faults(document))} == {}


@pytest.mark.parametrize(
    ("document", "said"),
    [
        ({"steps": []}, "'flowloom' is a required"),
        (flow(flowloom=2), "1 was expected"),
        (flow(colour="red"), "'colour' was unexpected"),
        (flow("a"), "not of type 'object'"),
        (flow({"id": "a"}), "'type' is a required"),
        (flow({"id": "a", "type": "teleport"}), "'teleport' is not one of"),
        (flow({"id": "a", "type": "template"}), "'text' is a required"),
        (flow(text("1st", "x")), "does not match"),
        (flow(text("a b", "x")), "does not match"),
        (flow(text("input", "x")), "should not be valid"),
        (flow(llm("a", "x", temperature=3)), "not valid under any"),
        (flow(group("g", one=[{"id": "r", "type": "repeat", "between": [llm("a", "x", promt="y")]}])), "'promt' was"),
    ],
)
def test_a_bad_flow_does_not_fit(document, said):
    assert said in "\n".join(faults(document))


def test_a_new_node_class_gets_its_page_and_its_schema():
    class Shout(Node):
        """Makes a text loud."""

        type_name = "shout"
        palette = (PaletteEntry("shout", "Shout", "campaign", "text", "Say it loudly"),)
        marks: int = setting(1, "Marks", "How many | to add.", ge=0)

    made = manual.files([Shout])
    assert r"| `marks` | Marks | whole number, at least 0 | `1` | How many \| to add. |" in made["nodes/shout.md"]
    assert "[Shout](shout.md)" in made["nodes/README.md"]
    schema = Draft202012Validator(json.loads(made["flow.schema.json"]))
    assert [schema.is_valid(flow({"id": "a", "type": "shout", "marks": marks})) for marks in (2, -1)] == [True, False]
