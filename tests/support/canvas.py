"""What a person does on the canvas, with a real mouse and keyboard."""

from playwright.sync_api import expect

from tests.support.page import redrawn


class Canvas:
    """`actions` counts clicks and drags. Each method returns once the server has handled the gesture.

    Steps are named by id and palette entries by key. A place to drop is one of `before`, `end`, `beside`,
    `new_branch` and `step` (for a router on a group).
    """

    def __init__(self, page):
        self.page = page
        self.root = page.locator(".flowloom").first
        self.board = self.root.locator(".board")
        self.actions = 0
        self.root.locator(".board[data-ready]").wait_for()

    def _find(self, kind, **data):
        tests = "".join(f'[data-{name}="{_quoted(value)}"]' for name, value in data.items())
        return self.root.locator(f".{kind}{tests}")

    def step(self, step_id):
        return self._find("card", step=step_id)

    def entry(self, key):
        return self._find("entry", entry=key)

    def branch(self, group, name):
        return self._find("label", group=group, branch=name)

    def before(self, step_id):
        return self._find("slot", slot=f"before:{step_id}")

    def end(self, block=None, chain="steps"):
        """The last slot of the flow, of a branch (by its name), or of a loop's `steps` or `between`."""
        return self._find("slot", slot=f"end:{block}:{chain}" if block else "end")

    def new_branch(self, group):
        return self._find("slot", slot=f"branch:{group}")

    def beside(self, step_id, side="right"):
        box = self.step(step_id).bounding_box()
        return box["x"] + (box["width"] if side == "right" else 0), box["y"] + box["height"] / 2

    def tool(self, name):
        return self.root.get_by_role("button", name=name, exact=True)

    def settle(self):
        expect(self.root).to_have_attribute("data-saving", "no")

    def hold(self, source, target):
        """Drag without letting go."""
        if not isinstance(source, tuple) and source.get_attribute("data-entry"):
            source.scroll_into_view_if_needed()
        start, end = _middle(source), _middle(target)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=4)

    def drag(self, source, target, *, wait=True):
        self.hold(source, target)
        self.page.mouse.up()
        self._done(wait)

    def drop(self, entry, target):
        """Drag a palette entry to a place, and return the id of the step that is then selected."""
        self.drag(self.entry(entry), target)
        return self.selected()[0]

    def click(self, target, *, wait=True, **options):
        target.click(**options)
        self._done(wait)

    def select(self, *step_ids):
        for index, step_id in enumerate(step_ids):
            self.click(self.step(step_id), modifiers=["Shift"] if index else [])
        redrawn(self.page)

    def press(self, *keys, wait=True):
        for key in keys:
            self.page.keyboard.press(key)
            if wait:
                self.settle()

    def choose(self, words):
        """Type into the open list, and take its first match."""
        expect(self.root.locator(".popup input")).to_be_focused()
        self.page.keyboard.type(words)
        self.press("Enter")

    def fit(self):
        self.click(self.tool("Fit the flow"))

    def selected(self):
        return self.root.locator(".card[data-selected]").evaluate_all("cards => cards.map(card => card.dataset.step)")

    def viewport(self):
        return self.root.locator(".react-flow__viewport").evaluate("view => view.style.transform")

    def _done(self, wait):
        self.actions += 1
        if wait:
            self.settle()


def open_canvas(page, server, document):
    """Save a document and open it. Returns the canvas, whose `saved()` reads the flow back from the database."""
    flow_id = server.add(document)
    page.goto(f"{server.url}/?flow={flow_id}")
    canvas = Canvas(page)
    canvas.flow_id, canvas.saved = flow_id, lambda: server.document(flow_id)
    return canvas


def shape(steps):
    """Ids in order, with a group as `{id: {branch: shape}}` and a loop as `{id: shape}` or `{id: (steps, between)}`."""

    def one(step):
        if "branches" in step:
            return {step["id"]: {branch["name"]: shape(branch.get("steps", [])) for branch in step["branches"]}}
        if step.get("between"):
            return {step["id"]: (shape(step["steps"]), shape(step["between"]))}
        return {step["id"]: shape(step["steps"])} if "steps" in step else step["id"]

    return [one(step) for step in (steps["steps"] if isinstance(steps, dict) else steps)]


def _middle(target):
    if isinstance(target, tuple):
        return target
    box = target.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def _quoted(value):
    return str(value).replace("\\", "\\\\").replace('"', '\\"')
