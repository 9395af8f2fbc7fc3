"""The features of the page, in headless Chromium at 1366 by 768, with its files in the cache."""

from functools import partial

from playwright.sync_api import FilePayload, Locator, Page

from benchmarks.editor import chromium
from benchmarks.features.samples import openapi
from benchmarks.features.scene import Scene, Trials, fresh
from benchmarks.features.stopwatch import Stopwatch
from builder.flow_file import write_yaml
from tests.support.canvas import Canvas
from tests.support.page import button, send

_CARD = ".board[data-ready] .card"
_ANSWERED = "[class*=st-key-turn-]:has([class*=st-key-foot-])"


class _User:
    def __init__(self, scene: Scene, page: Page) -> None:
        self.scene, self.page, self.watch = scene, page, Stopwatch(page)
        self.until = self.watch.until

    def visit(self, path: str, selector: str, words: str = "") -> float:
        self.page.goto(self.scene.url + path, wait_until="commit")
        return self.until(selector, words)

    def open(self, flow_id: str) -> float:
        return self.visit(f"/?flow={flow_id}", _CARD)

    def show(self, name: str, selector: str, words: str = "") -> float:
        self.page.get_by_text(name, exact=True).first.click()
        return self.until(selector, words)

    def press(self, name: str, selector: str, words: str = "") -> float:
        button(self.page, name).last.click()
        return self.until(selector, words)

    def upload(self, holder: Locator, name: str, content: bytes) -> None:
        holder.locator("input[type=file]").set_input_files(FilePayload(name=name, mimeType="", buffer=content))

    def view(self, flow_id: str, name: str, selector: str, words: str = "") -> float:
        self.open(flow_id)
        return self.show(name, selector, words)

    def new_chat(self, flow_id: str) -> None:
        self.open(flow_id)
        self.press("New chat", ".st-key-side-body", "Send a message")

    def run(self, flow_id: str, message: str, answer: str = "") -> float:
        self.new_chat(flow_id)
        send(self.page, message)
        return self.until(_ANSWERED, answer)

    def chat(self) -> float:
        self.open(self.scene.chat)
        send(self.page, message := fresh())
        return self.until(_ANSWERED, message)

    def attach(self, flow_id: str, name: str, content: bytes, answer: str) -> float:
        self.new_chat(flow_id)
        with self.page.expect_response(lambda response: "upload_file" in response.url):
            self.upload(self.page.get_by_test_id("stChatInput"), name, content)
        self.page.wait_for_timeout(300)
        send(self.page, "x")
        return self.until(_ANSWERED, answer)

    def select(self) -> float:
        self.open(self.scene.desk)
        Canvas(self.page).step("draft0").click()
        return self.until(".st-key-side-body textarea", "{{ input }}")

    def edit(self) -> float:
        self.select()
        self.page.get_by_role("textbox", name="Instructions", exact=True).fill(words := fresh())
        self.page.keyboard.press("Control+Enter")
        return self.until(_CARD, words)

    def run_edited(self) -> float:
        self.edit()
        send(self.page, message := fresh())
        return self.until(_ANSWERED, message)

    def approve(self) -> float:
        self.run(self.scene.gated, "x")
        return self.press("Approve", _ANSWERED, "Final state")

    def import_file(self) -> float:
        self.visit("/flows", "[class*=st-key-flow-]")
        self.press("Upload a flow", "[role=dialog] input")
        self.upload(self.page.get_by_role("dialog"), "desk.yaml", self.scene.desk_file.read_bytes())
        return self.until("[role=dialog]", "Add to my flows") + self.press("Add to my flows", _CARD)

    def export(self, name: str) -> float:
        self.open(self.scene.desk)
        self.press("More", "button", "")
        if name == "Export as Python":
            return self.press(name, "[role=dialog] code", "draft0")
        return self.watch.download(button(self.page, name).click)

    def edit_yaml(self) -> float:
        self.view(self.scene.desk, "YAML", ".st-key-yaml textarea", "draft0")
        document = self.scene.document(self.scene.desk)
        document["steps"][-1] |= {"source": (name := f"x{fresh()}")}
        self.page.get_by_label("The flow as YAML").fill(write_yaml(document))
        self.page.keyboard.press("Control+Enter")
        seconds = self.until(".fl-problem", name)
        saved = self.scene.flows().get(self.scene.desk)
        self.scene.flows().save(saved.id, self.scene.source, saved.revision)
        return seconds

    def open_run(self, flow_id: str, message: str) -> float:
        self.scene.run(flow_id, message)
        self.view(flow_id, "Runs", "[class*=st-key-pick-run-]")
        self.page.locator("[class*=st-key-pick-run-] button").first.click()
        return self.until(".st-key-run-right", "Output")

    def in_run(self, name: str, selector: str, words: str = "") -> float:
        self.open_run(self.scene.desk, fresh())
        return self.show(name, selector, words)

    def rerun(self) -> float:
        self.open_run(self.scene.desk, "x")
        self.press("Rerun from here", "[role=dialog]", "Rerun")
        return self.press("Rerun", ".st-key-run:not(:has(.fl-busy))", "reused ·")

    def publish(self) -> float:
        self.open(self.scene.flows().duplicate(self.scene.desk).id)
        return self.press("Share", "[role=dialog]", "Publish") + self.press("Publish", "[role=dialog] code", "/s/")

    def test(self) -> float:
        self.view(self.scene.flows().duplicate(self.scene.echo).id, "Tests", ".st-key-tests-bar")
        button(self.page.locator(".st-key-tests-bar"), "Upload").click()
        self.upload(self.page.get_by_role("dialog"), "cases.csv", self.scene.cases)
        add = f"Add {self.scene.size['tests']} tests"
        self.until("[role=dialog]", add)
        self.press(add, ".st-key-tests-bar", "0 tests")
        return self.press("Run tests", ".fl-tiles", "100%")

    def describe(self) -> float:
        self.visit(f"/?flow={self.scene.flows().create().id}", ".board[data-ready]")
        self.press("Describe", "[role=dialog] textarea")
        self.page.get_by_label("What should it do?").fill(self.scene.described)
        return self.press("Propose", "[role=dialog]", "Accept")

    def add_tools(self) -> float:
        self.visit("/tools", ".st-key-add-openapi")
        button(self.page.locator(".st-key-add-openapi"), "Add").click()
        dialog = self.page.get_by_role("dialog")
        dialog.get_by_text("Upload", exact=True).click()
        self.upload(dialog, "api.json", openapi(self.scene.size["operations"]))
        dialog.get_by_role("button", name="Remove api.json").wait_for()
        dialog.get_by_role("textbox", name="Name", exact=True).fill(name := f"api{fresh()}")
        return self.press("Save", f".st-key-added-{name}")

    def index(self) -> float:
        self.visit("/documents", "h3")
        self.press("New collection", "[role=dialog] input")
        self.page.get_by_label("Name").fill(name := fresh())
        self.press("Make it", "h3", name)
        self.upload(self.page.locator("body"), "new.pdf", self.scene.report())
        return self.until("[class*=st-key-document-]", "ready")

    def search(self) -> float:
        self.visit("/documents", "h3")
        self.show("Manual", "h3", "Manual")
        self.page.get_by_label("Try a search").fill(f"late courier {fresh()}")
        self.page.keyboard.press("Enter")
        return self.until(".st-key-hit-0", "manual.pdf")


def page(scene: Scene) -> Trials:
    with chromium() as browser:
        user = _User(scene, browser.new_page(viewport={"width": 1366, "height": 768}))
        desk = scene.desk
        yield "Open a flow", partial(user.open, desk)
        yield "Show a step's settings", user.select
        yield "Save an edit", user.edit
        yield "Import a file", user.import_file
        yield "Export as YAML", partial(user.export, "Download flow file")
        yield "Export as Mermaid", partial(user.export, "Download Mermaid diagram")
        yield "Export as Python", partial(user.export, "Export as Python")
        yield "Show the YAML", partial(user.view, desk, "YAML", ".st-key-yaml textarea", "draft0")
        yield "Save the YAML", user.edit_yaml
        yield "Compare versions", partial(user.view, desk, "Versions", ".card[data-mark]")
        yield "Show the compiled graph", partial(user.view, desk, "Compiled graph", ".vis-network canvas")
        yield from scene.runs(user.run)
        yield "Run after an edit", user.run_edited
        yield "Approve", user.approve
        yield "Open a run", partial(user.open_run, desk, "x")
        yield "Step through a run", partial(user.in_run, "Back", ".st-key-run-right", "polish")
        yield "Show a timeline", partial(user.in_run, "Timeline", ".fl-track")
        yield "Compare runs", partial(user.in_run, "Compare", ".fl-compare")
        yield "Rerun from a step", user.rerun
        yield "Publish", user.publish
        yield "List flows", partial(user.visit, "/flows", "[class*=st-key-flow-]")
        yield "List runs", partial(user.view, scene.echo, "Runs", "[class*=st-key-pick-run-]")
        yield "Open a chat", partial(user.visit, f"/?flow={scene.chat}", _ANSWERED)
        yield "Go on with a chat", user.chat
        yield "Open a run of items", partial(user.open_run, scene.each, scene.lines)
        yield "Stream an answer", partial(user.run, scene.echo, scene.essay)
        yield "Read an attached PDF", lambda: user.attach(scene.reader, "a.pdf", scene.report(), "0 pages")
        yield "Turn a CSV file into xlsx", lambda: user.attach(scene.converter, "a.csv", scene.table(), "rows.xlsx")
        yield "Index a PDF", user.index
        yield "Search documents", user.search
        yield "Run a test set", user.test
        yield "Describe a flow", user.describe
        yield "Add OpenAPI tools", user.add_tools
