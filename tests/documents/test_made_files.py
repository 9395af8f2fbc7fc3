"""Steps give files to their user."""

import io
import json
import sys
from pathlib import Path

import pytest
from openpyxl import load_workbook

from nodes_library.documents.answers import in_words
from nodes_library.documents.readers import WORD, read_pages
from nodes_library.documents.writers import written
from tests.support.commands import command, result
from tests.support.documents import pdf, picture
from tests.support.harness import flow, harness, text
from tests.support.model_server import ModelServer, calls, in_turn
from tests.support.services import Response
from tests.support.tools import KEY, add_tool, store_secret

pytestmark = pytest.mark.anyio

REPORT = {"id": "report", "type": "file", "name": "{{ input }}", "content": [{"item": "=1+1", "count": -2}]}
PAINTER = """
from mcp.server.mcpserver import Image, MCPServer
server = MCPServer("painter", log_level="CRITICAL")
server.tool(name="paint")(lambda: Image(path="painted.png"))
server.run()
"""


@pytest.mark.parametrize(
    "content",
    [
        [{"item": "=1+1"}, {"item": "台灯", "count": 2}],
        [["item", "count"], ["=1+1", None], ["台灯", 2]],
        '```json\n[{"item": "=1+1", "count": null}, {"item": "台灯", "count": 2}]\n```',
        "Here it is:\n\n| item | count |\n|---|--:|\n| =1+1 | |\n| 台灯 | 2 |\n",
        "item,count\n=1+1,\n台灯,2",
    ],
)
def test_rows_in_any_form_make_the_same_table_with_no_formula(content):
    assert written("a.csv", content).decode("utf-8-sig") == "item,count\r\n'=1+1,\r\n台灯,2\r\n"
    sheet = load_workbook(io.BytesIO(written("a.xlsx", content))).active
    assert (sheet["A2"].value, sheet["A2"].data_type, sheet["B3"].value) == ("=1+1", "s", 2)


def test_text_becomes_a_word_file():
    assert read_pages(written("a.docx", "# Plan\n- **Buy** it\0"), "", WORD) == ["# Plan\n\n- Buy it"]


@pytest.mark.parametrize(
    ("after", "words", "given"),
    [([], "", 1), ([text("say", "Here: {{ report }}")], "Here: 1-2.csv", 1), ([text("say", "Done")], "Done", 0)],
)
async def test_the_user_gets_the_files_that_the_answer_names(app, after, words, given):
    done = await app.run(flow(REPORT, *after), "1/2.csv")
    assert in_words(done.output) == words
    assert [app.files.content(file["file"]) for file in done.files] == [
        "\ufeffitem,count\r\n'=1+1,-2\r\n".encode()
    ] * given


async def test_a_kind_that_cannot_be_made_is_refused(app):
    assert "cannot make a .pdf" in app.studio.flows.problems(flow({**REPORT, "name": "a.pdf"}))[0].message
    assert "cannot make a .png" in (await app.run(flow(REPORT), "a.png")).error


async def test_a_fetched_pdf_is_a_file_that_a_model_reads(app, web, model):
    headers = {
        "Content-Type": "application/pdf",
        "Content-Disposition": "attachment; filename*=UTF-8''..%2F%E5%8D%95.pdf",
    }
    web.routes["/get"] = Response(pdf("Total: 12"), headers=headers)
    done = await app.run(flow({"id": "get", "type": "http", "url": f"{web.url}/get"}, {"id": "model", "type": "llm"}))
    assert model.requests[0].last == '<file name="单.pdf">\nTotal: 12\n</file>\n\n[单.pdf]'
    assert done.files == []


async def test_a_fetched_file_holds_no_secret(app, web):
    web.routes["/echo"] = Response(b"\0\xff" + KEY.encode(), headers={"Content-Type": "application/octet-stream"})
    store_secret(app, "key", web.url)
    done = await app.run(flow({"id": "get", "type": "http", "url": f"{web.url}/echo", "connection": "key"}))
    assert app.files.content(done.files[0]["file"]) == b"\0\xff[secret]"


async def test_an_agent_hands_over_the_picture_from_its_mcp_tool(home, tmp_path):
    (tmp_path / "painted.png").write_bytes(picture())
    with ModelServer(in_turn(calls(("painter_paint", {})), "Here it is.")) as model:
        async with harness(home, model.url) as app:
            await add_tool(app, kind="mcp", name="painter", command=[sys.executable, "-c", PAINTER])
            done = await app.run(flow({"id": "agent", "type": "agent", "tools": ["painter_paint"]}), "Paint")
            assert [(file["name"], file["size"]) for file in done.files] == [("painter.png", len(picture()))]


def test_the_command_line_attaches_and_saves_without_overwriting():
    steps = flow({"id": "copy", "type": "file", "name": "copy", "content": "{{ files.first.text }}"})
    Path("flow.json").write_text(json.dumps(steps))
    Path("in.pdf").write_bytes(pdf("Hello"))
    assert "Saved flowloom-files/copy.txt" in command("run", "flow.json", "", "--file", "in.pdf").stderr
    saved = Path(result("run", "flow.json", "", "--file", "in.pdf")["files"][0]["path"])
    assert (saved.name, saved.read_text()) == ("copy (2).txt", "Hello")
    refused = command("run", "flow.json", "", "--file", "missing.pdf")
    assert (refused.exit_code, "missing.pdf cannot be read" in refused.stderr) == (2, True)
