"""Draws a flow as a Mermaid flowchart. It also draws a flow that has problems."""

import re
from itertools import count

from builder.outline import Place
from builder.plan import Plan
from builder.tree import Document
from nodes_library.conditions import in_words
from nodes_library.nodes.parallel import Parallel
from nodes_library.nodes.repeat import Repeat
from nodes_library.values import shorten

Ends = list[tuple[str, str]]
"""The boxes from which the flow goes on, each with the words for its arrow."""


def mermaid(document: Document) -> str:
    chart = _Chart(Plan(document))
    start = chart.box("([", "Message", "])")
    ends = chart.chain(chart.plan.chain, [(start, "")])
    chart.link([*ends, *chart.early_ends], chart.box("([", "Answer", "])"))
    return "\n".join(["flowchart TD", *chart.boxes, *chart.arrows]) + "\n"


def _label(text: str) -> str:
    """Whatever Mermaid, Markdown or HTML could act on is written as a character code."""
    lines = (re.sub(r"[^\w ,.?!'/()-]|\b_|_\b|(?<=^\d)\.|^-", _code, shorten(line, 70)) for line in text.split("\n"))
    return f'"{"<br>".join(lines) or " "}"'


def _code(found: re.Match[str]) -> str:
    return f"#{ord(found[0])};" if found[0].isascii() else found[0]


class _Chart:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.boxes: list[str] = []
        self.arrows: list[str] = []
        self.early_ends: Ends = []
        self._numbers = count(1)
        self._indent = "    "

    def box(self, opening: str, text: str, closing: str) -> str:
        name = f"n{next(self._numbers)}"
        self.boxes.append(f"{self._indent}{name}{opening}{_label(text)}{closing}")
        return name

    def link(self, ends: Ends, target: str, arrow: str = "-->") -> None:
        self.arrows += [f"    {box} {arrow}{f'|{_label(words)}|' if words else ''} {target}" for box, words in ends]

    def chain(self, places: list[Place], ends: Ends) -> Ends:
        for place in places:
            ends = self._step(place, ends)
        return ends

    def _step(self, place: Place, ends: Ends) -> Ends:
        node = self.plan.nodes.get(place)
        text = f"{shorten(place.id)}\n{node.entry().title if node else shorten(place.type)}"
        if node and place.type in ("for_each", "repeat"):
            return self._loop(place, f"{place.id}: {node.summary()}", ends)
        routed = isinstance(node, Parallel) and node.router
        self.link(ends, box := self.box("{" if routed else "[", text, "}" if routed else "]"))
        if place.type == "end":
            self.early_ends.append((box, ""))
            return []
        if isinstance(node, Parallel):
            names = [shorten(branch.name) for branch in node.branches]
            return [end for n, name in enumerate(names) for end in self.chain(place.chains.get(n, []), [(box, name)])]
        return [end for chain in place.chains.values() for end in self.chain(chain, [(box, "")])] or [(box, "")]

    def _loop(self, place: Place, title: str, ends: Ends) -> Ends:
        node, outside = self.plan.nodes[place], self._indent
        self.boxes.append(f"{outside}subgraph n{next(self._numbers)}[{_label(shorten(title, 70))}]")
        self._indent += "    "
        self.link(ends, head := self.box("([", "Each round" if isinstance(node, Repeat) else "Each item", "])"))
        ends = self.chain(place.chains.get(0, []), [(head, "")])
        if isinstance(node, Repeat):
            question = shorten(in_words(node.until, node.match)) if node.until else "Last round"
            self.link(ends, check := self.box("{", f"{question}?", "}"))
            self.link(self.chain(place.chains.get(1, []), [(check, "no")]), head, "-.->")
            ends = [(check, "yes")]
        self._indent = outside
        self.boxes.append(f"{outside}end")
        return ends
