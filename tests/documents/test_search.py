"""Collections are searched by words and by meaning, and the right page is cited."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builder.header import BadInput
from builder.problems import FlowProblems
from flowloom import gallery
from flowloom.documents.collections import Collections
from nodes_library.documents import sample
from nodes_library.documents.opening import BadFile
from nodes_library.documents.passages import split
from nodes_library.documents.readers import TEXT
from tests.support.commands import command
from tests.support.documents import pdf, picture, word
from tests.support.harness import flow, harness
from tests.support.postgres import database_url, postgres, postgres_url  # noqa: F401
from tests.support.server import flowloom
from tests.support.tools import call

pytestmark = pytest.mark.anyio


def handbook(name):
    """The sample handbook as a PDF, with a section to a page."""
    return pdf(*(sample.FOLDER / name).read_text(encoding="utf-8").split("\n## "))


def searching(collection):
    return flow({"id": "found", "type": "search", "collection": collection})


async def filled(app, files, name="Manuals"):
    library = app.studio.part(Collections)
    await library.create(name)
    for file, data in files.items():
        await library.add(name, data, file)
    await library.wait(await library.catch_up(name), lambda _: None)
    return library


async def cited(app, question, collection="Manuals"):
    result = await app.run(searching(collection), question)
    assert result.error is None
    return result.output[0]["source"] if result.output else None


async def test_english_questions_cite_their_page(app):
    await filled(app, {"handbook.pdf": handbook("handbook.md"), "other.txt": b"The office plants need water."})
    pages = {
        "Is anyone there at the weekend?": 2,
        "How do I get my money back?": 5,
        "My item turned up smashed": 6,
        "How long is the guarantee?": 7,
        "alipay": 8,
        "My espresso machine shows an error": 13,
        "E4": 13,
    }
    assert {each: await cited(app, each) for each in pages} == {q: f"handbook.pdf, page {n}" for q, n in pages.items()}
    assert await cited(app, "Who painted the Mona Lisa?") is None


async def test_chinese_questions_cite_their_page_in_either_language(app):
    await filled(app, {"手册.pdf": handbook("handbook-zh.md")})
    pages = {
        "周末有人上班吗？": 2,
        "怎么把钱退回来": 5,
        "耳机怎么连手机": 10,
        "E4是什么意思": 13,
        "Can I swim with it?": 12,
    }
    assert {each: await cited(app, each) for each in pages} == {q: f"手册.pdf, page {n}" for q, n in pages.items()}
    await filled(app, {"handbook.pdf": handbook("handbook.md")}, "English")
    assert await cited(app, "手表可以戴着游泳吗", "English") == "handbook.pdf, page 12"


async def test_one_page_in_a_thousand_is_found_before_its_meaning_is_read(app):
    library = await filled(app, {})
    pages = (f"Pump model PX-{number} needs seal kit K{number * 7}. Check its oil weekly." for number in range(1, 1001))
    await library.add("Manuals", pdf(*pages), "pumps.pdf")
    result = await app.run(searching("manuals"), "Which seals does the PX-617 need?")
    assert (result.output[0]["page"], "K4319" in result.output[0]["text"]) == (617, True)
    assert "keywords only" in app.entries(result)["found", ""].detail["why"]


async def test_a_part_number_decides_between_pages_of_like_meaning(app):
    pages = ["Which seals does a pump need? The PX10 pump needs new seals.", "Parcels take three days. PX17: kit K4."]
    await filled(app, {"pumps.pdf": pdf(*pages, "The PX12 pump takes other seals.")})
    assert await cited(app, "Which seals does the PX17 pump need?") == "pumps.pdf, page 2"


async def test_headings_are_cited_and_rows_come_with_their_columns(app):
    rows = "Price list\npart,price\n" + "".join(f"bolt M{number},{number}\n" for number in range(500))
    terms = word(lambda document: (document.add_heading("Parking"), document.add_paragraph("Use the north gate.")))
    library = await filled(app, {"parts.csv": rows.encode(), "terms.docx": terms})
    assert await cited(app, "Where do I leave my car?") == "terms.docx, Parking"
    best = (await library.find("Manuals", "M333", 1))[0][0]
    assert best["text"].startswith("part,price\n")
    assert "bolt M333,333\n" in best["text"] + "\n"


async def test_changes_show_at_once_also_in_another_process(home, database_url):  # noqa: F811
    async with harness(home, database_url=database_url) as one, harness(home, database_url=database_url) as other:
        library = await filled(one, {"a.txt": b"The door code is 1111."})
        assert "1111" in (await other.run(searching("Manuals"), "door code")).output[0]["text"]
        await library.add("Manuals", b"The door code is 2222.", "a.txt")
        assert library.files.remove_unused(0) == 0
        assert [hit["text"][-5:] for hit in (await other.run(searching("Manuals"), "door")).output] == ["2222."]
        await library.remove("Manuals", "a.txt")
        assert "is empty" in (await other.run(searching("Manuals"), "door")).error
        await library.delete("Manuals")
        with pytest.raises(FlowProblems, match="no collection 'Manuals'"):
            await other.run(searching("Manuals"), "door")
        assert "search_manuals" not in one.studio.toolbox.tools


async def test_an_unknown_collection_is_a_problem_before_the_run(app):
    await filled(app, {})
    found = [[each.message for each in app.studio.flows.problems(searching(name))] for name in ("Manual", " manuals")]
    assert found == [["There is no collection 'Manual'. Did you mean 'Manuals'?"], []]


async def test_a_tool_whose_collection_is_missing_is_a_problem_before_the_run(app):
    await app.studio.toolbox.save(
        {"kind": "documents", "name": "look", "collection": "Sample shops"}, app.studio.services
    )
    steps = (
        {"id": "a", "type": "agent", "tools": ["look"]},
        {"id": "b", "type": "tool", "tool": "look", "arguments": {"query": "x"}},
    )
    said = "The tool 'look' cannot search. There is no collection 'Sample shops'. Did you mean 'Sample shop'?"
    assert [(each.step, each.message) for each in app.studio.flows.problems(flow(*steps))] == [("a", said), ("b", said)]


async def test_a_new_collection_does_not_inherit_the_tool_of_a_deleted_one(app):
    library = app.studio.part(Collections)
    public = library.tools_of(await library.create("手册"))
    await library.delete("手册")
    assert library.tools_of(await library.create("工资")) != public


async def test_each_collection_has_a_tool_that_searches_only_it(app):
    await filled(app, {"public.txt": b"Salaries are paid monthly."})
    await filled(app, {"private.txt": b"The salaries are as follows."}, "人事")
    assert [hit["file"] for hit in await call(app, "search_manuals", query="salaries")] == ["public.txt"]
    assert [hit["file"] for hit in await call(app, "search_documents_6ac3", query="salaries")] == ["private.txt"]


async def test_what_cannot_be_done_is_said(app):
    library = await filled(app, {})
    with pytest.raises(BadInput, match="already"):
        await library.create(" manuals ")
    with pytest.raises(BadInput, match="is a sample"):
        await library.add(sample.NAME, b"Text", "a.txt")
    with pytest.raises(BadFile, match="is a picture"):
        await library.add("Manuals", picture(), "a.png")


def test_keywords_work_offline(tmp_path):
    Path("docs/old").mkdir(parents=True)
    Path("docs/old/手册.pdf").write_bytes(handbook("handbook-zh.md"))
    Path("docs/handbook.pdf").write_bytes(handbook("handbook.md"))
    Path("docs/scan.pdf").write_bytes(pdf(None))
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub"), "HF_HUB_CACHE": str(tmp_path / "hub")}
    added = flowloom("documents", "add", "Manuals", "docs", **offline)
    assert (added.returncode, "is a scan" in added.stderr, "keywords only" in added.stderr) == (2, True, True)
    assert command("documents", "list", "manuals").stdout == "handbook.pdf\nold - 手册.pdf\n"
    for question, source in (("descaling", "handbook.pdf, page 13"), ("怎么除垢", "old - 手册.pdf, page 13")):
        found = flowloom("documents", "search", "Manuals", question, "--json", **offline)
        assert (json.loads(found.stdout)[0]["source"], "keywords only" in found.stderr) == (source, True)


async def test_the_gallery_flow_answers_its_samples_with_a_model_or_without(app, model, home):
    sources = ["[handbook.md, Smart watch]", "[handbook.md, Coffee maker]", "[handbook-zh.md, 包裹破损]"]
    samples = gallery.example("ask-documents")["samples"]
    assert (await app.run("gallery:ask-documents", samples[0])).output == "Seen."
    assert model.requests[0].last.startswith(f"{sources[0]}\nSmart watch\n\nThe watch is waterproof")
    async with harness(home) as keyless:
        for question, source in zip(samples, sources, strict=True):
            assert (await keyless.run("gallery:ask-documents", question)).output.endswith(source)


@given(st.lists(st.text("ab .\n。好", max_size=400), max_size=8).map("".join))
def test_passages_are_short_and_lose_nothing(text):
    passages = [passage.text for passage in split([text], TEXT)]
    assert "".join("".join(passages).split()) == "".join(text.split())
    assert all(len(passage.strip().encode()) <= 520 for passage in passages)
