"""Puts a wrong route right, by making the message an example of the branch that it should have taken."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from builder.edits import EditError, Replace, SetSetting, apply
from builder.plan import Plan
from flowloom.debugging.preview import preview_template
from flowloom.editing import Editor
from flowloom.test_sets.checks import Verdict
from flowloom.test_sets.routers import Routers

if TYPE_CHECKING:
    from flowloom.studio import Studio


@dataclass(frozen=True)
class Lesson:
    router: str
    branch: str


def lesson_of(verdict: Verdict, routers: Routers) -> Lesson | None:
    """The first wrong route that an example can mend, given the flow's routers as they are now.

    Rules read no examples, and a message for several branches is an example of none of them.
    """
    for router, (branch, *more) in verdict.expected.items():
        if more or router in routers.looped or branch not in routers.names.get(router, ()):
            continue
        settings = routers.nodes[router].router
        if settings and settings.by != "rules" and verdict.taken.get(router, [branch]) != [branch]:
            return Lesson(router, branch)
    return None


def teach(studio: "Studio", editor: Editor, verdict: Verdict) -> str:
    """Add the example, take it out of the other branches, and return it. It is one edit to undo. It blocks."""
    editor.refresh()
    document = editor.document
    routers = Routers(Plan(document))
    if not (lesson := lesson_of(verdict, routers)):
        raise EditError("The router has changed since the tests ran. Run them again.")
    node = routers.nodes[lesson.router]
    assert node.router
    if not (verdict.run and studio.history.runs.get(verdict.run)):
        raise EditError("This row's run is no longer kept. Run the tests again.")
    # The example is what the router read, which an earlier step may have made out of the user's message.
    read = preview_template(studio, verdict.run, document, lesson.router, node.router.message, "router")
    if not (example := " ".join((read or "").split())):
        raise EditError(f"The router '{lesson.router}' was given no text in this run, so there is no example to add.")
    for index, branch in enumerate(node.branches):
        others = [each for each in branch.examples if " ".join(each.split()).casefold() != example.casefold()]
        examples = [*others, example] if branch.name == lesson.branch else others
        if len(examples) != len(branch.examples):
            edit = SetSetting(step=lesson.router, path=("branches", index, "examples"), value=[*examples])
            document = apply(document, edit).document
    editor.apply(Replace(document=document))
    return example
