"""Exported and run in a clean environment, a flow gives the same answer and model requests as in the application."""

import json
import re
import subprocess
import sys

import pytest

from builder.flow_file import read_flow
from flowloom import gallery
from flowloom.exporting import python_files
from tests.support.harness import flow, harness, text
from tests.support.model_server import ModelServer, calls
from tests.support.server import ROOT, model_settings
from tests.support.services import WebServices

pytestmark = pytest.mark.anyio

CASES = [case for case in json.loads((ROOT / "tests/cases/expected.json").read_text("utf-8")) if case.get("exit") != 2]
ARGUMENTS = {"city": "Paris", "product": "keyboard", "order_id": "1002"}
NASTY = 'a"b\'c\\n\n"""\'\'\'\r\x00\u2028\u202e{x} %s $y #z 好😀 "); raise SystemExit(7) #'


def example(schema, name=""):
    if options := schema.get("enum") or schema.get("anyOf"):
        return options[-1] if "enum" in schema else example(options[0], name)
    if schema.get("type") == "object":
        return {key: example(inner, key) for key, inner in schema["properties"].items()}
    if schema.get("type") == "array":
        return [example(schema["items"], name)] * 2
    return {"integer": 2, "number": 3, "boolean": True}.get(schema.get("type"), ARGUMENTS.get(name, f"some {name}"))


def script(request):
    """Fills in what is asked for, and uses an agent's first tool once. It depends on the request alone."""
    if request.schema:
        return example(request.schema)
    if request.tools and not request.results:
        return calls((request.tools[0], example(request["tools"][0]["function"]["parameters"])))
    return f"Well! {request.last[:200]}"


def taken(server):
    requests, server.requests = server.requests, []
    return sorted(re.sub(r"call_\d+", "call", json.dumps([each, each.headers["authorization"]])) for each in requests)


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    """Each test adds its project, and then all are checked with ruff."""
    folder = tmp_path_factory.mktemp("exports")
    yield folder
    written = [str(path) for path in folder.glob("*/graph.py")]
    lint = ["check", "--isolated", "--config=line-length=120", "--ignore=I001", *written]
    for arguments in (["check", "."], lint, ["format", "--diff", *written]):
        ran = subprocess.run(
            [sys.executable, "-m", "ruff", *arguments, "--quiet"], cwd=folder, capture_output=True, text=True
        )
        assert ran.returncode == 0, ran.stdout[:3000] + ran.stderr


@pytest.fixture
async def compare(home, clean, exports, monkeypatch):
    with ModelServer(script) as server, WebServices() as web:
        settings = model_settings(server.url) | web.environment | {"FLOWLOOM_PRIVATE_HOSTS": web.host}
        for name, value in web.environment.items():
            monkeypatch.setenv(name, value)
        async with harness(home, server.url, private_hosts=web.host) as app:

            async def both(document, message):
                result = await app.run(document, message)
                while result.status == "waiting":
                    result = await app.answer(result, value="y" if result.waiting[0].kind == "ask" else None)
                requests = taken(server)
                folder = exports / f"flow{len(list(exports.iterdir()))}"
                for name, content in python_files(app.studio, document).items():
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    (folder / name).write_bytes(content)
                    assert "/" not in name or content == (ROOT / name).read_bytes()
                ran = clean.run(folder, "--json", "--", message, stdin="y\n" * 5, **settings)
                exported = json.loads(ran.stdout)
                assert json.dumps(exported) == json.dumps({key: result.model_dump()[key] for key in exported})
                assert (taken(server), ran.code) == (requests, result.status == "failed")
                return result

            yield both


@pytest.mark.parametrize("name", gallery.names())
async def test_gallery(compare, name):
    document = gallery.example(name)
    assert (await compare(document, document["samples"][0])).status == "done"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["flow"])
async def test_case(compare, case):
    result = await compare(read_flow((ROOT / f"tests/cases/{case['flow']}.yaml").read_bytes()), case["input"])
    assert result.output == case.get("output", result.output)


async def test_quotes_keywords_and_line_breaks_stay_data(compare):
    ids = ["class", "import", "step", "graph", "Text", "print", "l", "ﬁn", "fin", "_", "步骤", "None"]
    branches = [{"name": NASTY, "description": NASTY, "steps": []}, {"name": 7, "steps": [text("try", NASTY * 9)]}]
    document = flow(
        *(text(name, name) for name in ids),
        {"id": "ask", "type": "llm", "instructions": NASTY, "prompt": "x" * 300 + "长" * 200},
        {"id": "def", "type": "parallel", "branches": branches},
        name=NASTY,
        description=NASTY,
        constants={NASTY: [NASTY, 1e100, -0.5, 10**30, None, True, {}]},
    )
    assert (await compare(document, NASTY)).output["7"] == NASTY * 9


async def test_long_chains_and_loops(compare):
    steps = [text(f"s{number}", "{{ previous }}.") for number in range(70)]
    loop = {"id": "loop", "type": "repeat", "max_rounds": 2, "steps": steps[:35], "between": [text("b", "{{ s3 }}")]}
    assert (await compare(flow(loop, *steps[35:], text("last", "{{ s40 }}")), "")).output == "." * 45
