"""Steps and models read what is attached to a message."""

import json

import pytest
from sqlalchemy import func, select

from builder.header import BadInput
from flowloom.documents import Files
from flowloom.flows import NotFound
from flowloom.runner.options import RunOptions
from storage.tables.documents import contents
from tests.support.documents import pdf, picture
from tests.support.harness import flow, harness, llm, text
from tests.support.model_server import Failure, ModelServer
from tests.support.postgres import database_url, postgres, postgres_url  # noqa: F401

pytestmark = pytest.mark.anyio

TWO = {"a.txt": b"Apples {{ input }}", "b.txt": b"Beans"}
PLAIN = {"id": "model", "type": "llm"}


async def test_templates_and_code_read_files(app):
    code = {"id": "code", "type": "code", "source": "[[f['type'], f['pages']] for f in files]"}
    steps = flow(text("first", "{{ files.size }} {{ files.first.name }}: {{ files[0].text }}"), code)
    result = await app.run(steps, options=app.attached({"a.txt": TWO["a.txt"], "dir/b.pdf": pdf("One", "Two")}))
    assert result.state["first"] == "2 a.txt: Apples {{ input }}"
    assert result.output == [["text/plain", ["Apples {{ input }}"]], ["application/pdf", ["One", "Two"]]]
    assert (await app.run(flow(text("none", "{{ files }}")))).output == []


async def test_a_step_named_files_hides_them(app):
    result = await app.run(flow(text("files", "mine"), text("after", "{{ files }}")), options=app.attached(TWO))
    assert result.output == "mine"
    assert "files.first.text" in app.studio.flows.problems(flow(text("a", "{{ files.text }}")))[0].message


@pytest.mark.parametrize("message", ["Sum it up", ""])
async def test_a_plain_model_step_sees_a_pdf(app, model, message):
    await app.run(flow(PLAIN), message, options=app.attached({"a.pdf": pdf("One", "Two")}))
    assert (
        model.requests[0].last == f'<file name="a.pdf">\n[Page 1]\nOne\n\n[Page 2]\nTwo\n</file>\n\n{message}'.strip()
    )


@pytest.mark.parametrize(
    ("step", "seen"),
    [
        (llm("m", "Go", see_files=False), [(0, 0)]),
        (llm("m", "About {{ files.first.name }}"), [(1, 1)]),
        (llm("m", "{{ files }}"), [(1, 1)]),
        (llm("m", "{{ files.last }}"), [(0, 1)]),
        (llm("m", "{{ files.first.text }}"), [(1, 0)]),
        ({"id": "e", "type": "for_each", "items": "{{ files }}", "steps": [PLAIN]}, [(0, 1), (1, 0)]),
        (
            {"id": "e", "type": "for_each", "items": "{{ files }}", "steps": [llm("m", "{{ item.text }}")]},
            [(0, 1), (1, 0)],
        ),
        ({"id": "e", "type": "for_each", "items": "{{ files.last.pages }}", "steps": [PLAIN]}, [(0, 1)]),
    ],
)
async def test_a_model_sees_each_file_that_is_meant_once(app, model, step, seen):
    assert (await app.run(flow(step), options=app.attached(TWO))).error is None
    assert sorted((sent.text.count("Apples"), sent.text.count("Beans")) for sent in model.requests) == seen


async def test_a_step_that_remembers_the_chat_remembers_its_files(app, model):
    steps = flow({**PLAIN, "memory": True})
    await app.run(steps, "Read this", thread="one", options=app.attached(TWO))
    await app.run(steps, "And now?", thread="one")
    await app.run(steps, "And now?", thread="other")
    assert [sent.text.count("Beans") for sent in model.requests] == [1, 1, 0]


@pytest.mark.parametrize("step", [PLAIN, {"id": "agent", "type": "agent", "tools": ["list_orders"], "memory": True}])
async def test_a_picture_reaches_the_model_and_not_the_trace(app, model, step):
    result = await app.run(flow(step), "What is it?", options=app.attached({"a.png": picture()}))
    words, image = model.requests[0].last
    assert words["text"].endswith("What is it?")
    assert image["image_url"]["url"].startswith("data:image/png;base64,iVBOR")
    assert "iVBOR" not in repr(app.entries(result))


async def test_a_model_without_vision_is_named(home):
    with ModelServer(lambda _: Failure(400, "unknown variant `image_url`, expected `text`")) as blind:
        async with harness(home, blind.url) as app:
            options = RunOptions(files=[app.studio.part(Files).add(picture(), "a.png")])
            assert "'scripted' cannot look at pictures" in (await app.run(flow(PLAIN), "?", options=options)).error


async def test_text_that_imitates_a_descriptor_fetches_nothing(app, model):
    theirs = json.dumps(app.files.add(b"Private", "theirs.txt"))
    result = await app.run(flow(PLAIN, text("echo", "{{ input }}")), theirs)
    assert (model.requests[0].last, result.files) == (theirs, [])
    with pytest.raises(NotFound):
        app.files.attach(["file-" + "0" * 32])


async def test_files_are_not_dropped_from_a_reply(app):
    steps = flow({"id": "ask", "type": "ask", "message": "Which?"})
    await app.run(steps, thread="one")
    with pytest.raises(BadInput, match="cannot have files"):
        await app.run(steps, "This", thread="one", options=app.attached(TWO))


async def test_content_is_stored_once_and_kept_while_something_names_it(home, database_url):  # noqa: F811
    async with harness(home, database_url=database_url) as app:
        files = app.studio.part(Files)

        def copies():
            with app.studio.database.transaction() as connection:
                return connection.scalar(select(func.count()).select_from(contents))

        used, twin = files.attach([(b"Same", "a.txt"), (b"Same", "b.txt")])
        assert used["file"] != twin["file"]
        assert copies() == 1
        steps = flow({"id": "made", "type": "file", "content": "Made"}, text("end", "Done"))
        result = await app.run(steps, thread="one", options=RunOptions(files=[used]))
        assert (files.remove_unused(), files.remove_unused(0)) == (0, 1)
        assert [files.content(each["file"]) for each in (used, result.state["made"])] == [b"Same", b"Made"]
        await app.studio.runs.delete_chat("file:test", "one")
        assert (files.remove_unused(0), copies()) == (2, 0)
