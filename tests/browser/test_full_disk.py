"""A disk that is really full, under the page, the API and the commands."""

from contextlib import closing

from playwright.sync_api import expect

from storage import schema
from storage.database import Database, file_url
from tests.support.canvas import Canvas
from tests.support.disk import small_disk
from tests.support.harness import flow, text
from tests.support.outside import Outside, wait_until
from tests.support.page import send

FULL = "disk is full. Make room"


def test_nothing_typed_or_done_is_lost_and_all_works_again(page, tmp_path):
    with (
        small_disk(tmp_path / "disk") as disk,
        Outside() as outside,
        disk.server(FLOWLOOM_PRIVATE_HOSTS="127.0.0.1") as server,
    ):
        api, gate = server.api, outside.gate("pay")
        saved, paying = (
            api.post("/flows", json=flow(step)).json()["id"] for step in (text("a", "x"), outside.post("pay"))
        )
        run = server.run(paying, "", background=True)["run"]
        page.goto(f"{server.url}/?flow={saved}")
        Canvas(page).select("a")
        wait_until(lambda: outside.seen["pay"])
        with disk.full():
            gate.set()
            assert FULL in api.get(f"/runs/{run}?wait=true").json()["error"]
            refused = api.put(f"/flows/{saved}", json={"document": flow(), "revision": 1})
            assert refused.status_code == 503 and FULL in refused.text
            assert disk.command("backup", tmp_path / "rescued.db")[0] == 0
            for arguments in (["backup"], ["restore", tmp_path / "rescued.db"]):
                status, said = disk.command(*arguments)
                assert status == 2 and f"Its {FULL} there" in said

            page.get_by_role("textbox", name="Text").fill("Read {{ files.first.text }}")
            page.keyboard.press("Control+Enter")
            expect(page.locator(".st-key-unsaved")).to_contain_text(FULL)
            with page.expect_response(lambda response: "upload_file" in response.url):
                note = {"name": "note.txt", "mimeType": "text/plain", "buffer": b"my note"}
                page.get_by_test_id("stChatInput").locator("input[type=file]").set_input_files(note)
            expect(page.get_by_test_id("stChatInputSubmitButton")).to_be_enabled()
            send(page, "Hello")
            expect(page.get_by_text("Still attached for your next message: note.txt")).to_be_visible()
            expect(page.locator(".st-key-chat-box-1 textarea")).to_have_value("Hello")
            page.get_by_test_id("stChatInputSubmitButton").click()
            expect(page.locator(".st-key-chat-box-2 textarea")).to_have_value("Hello")
        expect(page.get_by_text("not saved yet")).to_have_count(0)
        page.get_by_test_id("stChatInputSubmitButton").click()
        expect(page.locator(".fl-answer")).to_have_text("Read my note")
        assert api.post(f"/runs/{run}/resume").json()["output"] == {"sent": "pay"} and outside.seen["pay"] == 1
        assert not list(disk.seen.glob("home/**/.unfinished-*"))
    assert "Traceback" not in server.log.read_text()


def test_an_upgrade_does_not_begin_without_room_for_its_backup(tmp_path):
    with closing(Database(file_url(tmp_path / "old.db"), migrate=False)) as old:
        schema.migrate(old, "0001")
    with small_disk(tmp_path / "disk") as disk:
        file = disk.seen / "home" / "flowloom.db"
        file.parent.mkdir()
        file.write_bytes(before := (tmp_path / "old.db").read_bytes())
        for room, words in {0: "disk has room", 50_000: "before-upgrade"}.items():
            with disk.full(but=room):
                status, said = disk.command("prune", "--days=1")
            assert status == 2 and words in said and file.read_bytes() == before
        assert disk.command("prune", "--days=1")[0] == 0
        assert len(list(disk.seen.glob("home/backups/*"))) == 1
