"""Describes a flow for drawing. The other side is frontend/src/types.ts."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from builder.checks import Problem
from builder.edits.outline import Document, Outline, branch_ref, id_of, listed, name_of, outline
from builder.edits.palette import entries, new_step
from nodes_library import limits
from nodes_library.conditions import in_words
from nodes_library.node import Kind, Node
from nodes_library.nodes.repeat import Repeat
from nodes_library.plugins import node_types
from nodes_library.routing.router import Branch
from nodes_library.values import as_text, shorten

View = dict[str, Any]
Model = TypeVar("Model", bound=BaseModel)

SECTIONS: dict[Kind, str] = {"model": "AI", "logic": "Logic", "text": "Text", "action": "Actions", "people": "People"}
_LONGEST = 240
"""Of any text on the canvas. The form has the whole of it."""


@cache
def palette_view() -> list[View]:
    return [
        {
            "key": key,
            "title": entry.title,
            "icon": entry.icon,
            "kind": kind,
            "section": section,
            "about": entry.about,
            "keywords": f"{entry.keywords} {key}",
            "levels": Outline([new_step(key)]).depth,
            "router": bool(entry.settings.get("router")),
            "wraps": bool({"steps", "branches"} & node_types()[type_name].model_fields.keys()),
        }
        for kind, section in SECTIONS.items()
        for key, (type_name, entry) in entries().items()
        if entry.kind == kind
    ]


def flow_view(
    document: Document,
    problems: Iterable[Problem] = (),
    marks: Mapping[str, str] | None = None,
    *,
    private: bool = False,
) -> View:
    """With `private`, only names and kinds are told: no prompt, rule, description or note."""
    drawer = _Drawer(document, problems, marks or {}, private)
    return {
        "name": as_text(document.get("name")),
        "steps": drawer.chain(document.get("steps")),
        "room": limits.NESTING,
        "problems": drawer.problems[None],
    }


class _Drawer:
    def __init__(
        self, document: Document, problems: Iterable[Problem], marks: Mapping[str, str], private: bool
    ) -> None:
        places = outline(document).places
        self.places = {(id(place.chain), place.index): place for place in places.values()}
        self.marks = marks
        self.private = private
        self.problems: defaultdict[str | None, list[str]] = defaultdict(list)
        for problem in problems:
            self.problems[problem.step if problem.step in places else None].append(problem.message)

    def chain(self, steps: Any) -> list[View]:
        places = (self.places[id(steps), index] for index in range(len(listed(steps))))
        return [
            self.step(place.key, place.step if isinstance(place.step, dict) else {}, place.depth) for place in places
        ]

    def step(self, key: str, step: dict[str, Any], depth: int) -> View:
        view: View = {"key": key, "name": id_of(step) or "(no name)", "room": limits.NESTING - depth + 1}
        if node_type := node_types().get(str(step.get("type"))):
            node = _readable(node_type, step)
            entry = node.entry() if node else node_type.palette[0]
            summary = entry.title if self.private else node.summary() if node else entry.about
            view |= {"title": entry.title, "icon": entry.icon, "kind": entry.kind, "summary": _line(summary)}
            view |= self.inside(step, node_type, node)
        else:
            summary = _line(f"Unknown type: {as_text(step.get('type'))}")
            view |= {"title": "Unknown step", "icon": "help", "kind": "unknown", "summary": summary}
        chains = [view.get("steps", []), view.get("between", []), *(each["steps"] for each in view.get("branches", []))]
        view["levels"] = 1 + max((inner["levels"] for chain in chains for inner in chain), default=0)
        note = "" if self.private else _line(step.get("note"))
        extras = {"note": note, "problems": self.problems.get(key), "mark": self.marks.get(key)}
        return view | {name: value for name, value in extras.items() if value}

    def inside(self, step: dict[str, Any], node_type: type[Node], node: Node | None) -> View:
        fields = node_type.model_fields
        if "branches" in fields:
            branches, router = listed(step.get("branches")), step.get("router")
            rules = isinstance(router, dict) and router.get("by") == "rules"
            return {
                "routed": router is not None,
                "branches": [self.branch(branches, index, router is not None, rules) for index in range(len(branches))],
            }
        chains: View = {name: self.chain(step.get(name)) for name in ("steps", "between") if name in fields}
        if "between" in fields:
            return chains | {"closing": self.stopping(node)}
        return chains and chains | {"closing": "Collect the results in a list"}

    def stopping(self, node: Node | None) -> str:
        if self.private or not isinstance(node, Repeat):
            return "Done?"
        rule = in_words(node.until, node.match) if node.until else f"this was round {node.max_rounds}"
        return _line(f"Done if {rule}")

    def branch(self, branches: list[Any], index: int, routed: bool, rules: bool) -> View:
        data = branches[index] if isinstance(branches[index], dict) else {}
        branch = _readable(Branch, data)
        otherwise = routed and bool(data.get("otherwise"))
        about = ""
        if branch and routed and not self.private:
            example = f"Like “{branch.examples[0]}”" if branch.examples else ""
            about = f"If {in_words(branch.when, branch.match)}" if rules and branch.when else ""
            about = about if rules else branch.description or example
            about = about or ("" if otherwise else "No rule yet" if rules else "Picked by its name")
        if otherwise:
            about = f"Otherwise, or: {about}" if about else "Otherwise"
        return {
            "ref": branch_ref(branches, index),
            "name": name_of(data),
            "about": _line(about),
            "otherwise": otherwise,
            "steps": self.chain(data.get("steps")),
        }


def _readable(model: type[Model], data: dict[str, Any]) -> Model | None:
    """The settings without those that are faulty, so that one mistake does not blank a card."""
    settings = {name: value for name, value in data.items() if name != "type" and value is not None}
    for _ in range(2):
        try:
            return model.model_validate(settings)
        except ValidationError as error:
            faulty = {detail["loc"][0] for detail in error.errors() if detail["loc"]}
            settings = {name: value for name, value in settings.items() if name not in faulty}
    return None


def _line(value: Any) -> str:
    return shorten(value, _LONGEST) if value else ""
