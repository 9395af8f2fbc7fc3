"""A flow's routers, and how the `branch` column names their branches."""

import re
from collections.abc import Iterable
from unicodedata import normalize

from builder.engine.run import SUBFLOW
from builder.plan import Plan
from nodes_library.errors import FlowloomError
from nodes_library.journal import Entry
from nodes_library.nodes.parallel import Parallel
from nodes_library.values import nearest, shorten

Routes = dict[str, list[str]]
"""A router's id to some of its branches, in drawn order."""

_SEPARATOR = re.compile(r"([,;+|>\n，；、])")
_MOST_LISTED = 12


class BadBranch(FlowloomError):
    pass


def _folded(text: str) -> str:
    return " ".join(normalize("NFKC", text).replace(":", " : ").casefold().split())


class Routers:
    def __init__(self, plan: Plan) -> None:
        found = {place: node for place, node in plan.nodes.items() if isinstance(node, Parallel) and node.router}
        self.nodes = {place.id: node for place, node in found.items()}
        self.names = {place.id: [branch.name for branch in node.branches] for place, node in found.items()}
        self.looped = {place.id for place in found if place.loops}
        """The routers that may decide several times in one run."""
        self._spellings: dict[str, list[tuple[str, str]]] = {}
        for router, names in self.names.items():
            for name in names:
                for spelling in (name, f"{router}: {name}"):
                    self._spellings.setdefault(_folded(spelling), []).append((router, name))
        self._most_pieces = max((len(_SEPARATOR.split(spelling)) for spelling in self._spellings), default=1)

    def picks_several(self, router: str) -> bool:
        return router in self.looped or not self.nodes[router].picks_one

    def read(self, cell: str) -> Routes:
        """What a cell such as `order`, `order + refund` or `desk: other` expects. Raises `BadBranch`."""
        pieces, at = _SEPARATOR.split(cell), 0
        wanted: dict[str, set[str]] = {}
        while at < len(pieces):
            # A branch's own name may have a separator in it, so the longest reading goes first.
            ends = range(min(len(pieces), at + self._most_pieces), at, -2)
            end = next((end for end in ends if _folded("".join(pieces[at:end])) in self._spellings), at + 1)
            if (text := "".join(pieces[at:end]).strip()) or (end == len(pieces) and not wanted):
                router, name = self._branch(text or cell)
                wanted.setdefault(router, set()).add(name)
            at = end + 1
        for router, names in wanted.items():
            if len(names) > 1 and not self.picks_several(router):
                raise BadBranch(f"The router '{router}' picks only one branch, not {len(names)}. Keep one of them.")
        return self._in_order(wanted)

    def _branch(self, text: str) -> tuple[str, str]:
        found = self._spellings.get(_folded(text), [])
        if len({router for router, _ in found}) > 1:
            ways = " or ".join(f"'{router}: {name}'" for router, name in found[:_MOST_LISTED])
            raise BadBranch(f"Several routers have a branch '{text}'. Write {ways}.")
        if found:
            return next((pair for pair in found if text.endswith(pair[1])), found[0])
        if not self.nodes:
            raise BadBranch(f"The branch '{shorten(text)}' is expected, but this flow has no router. Empty the cell.")
        known = self.choices()
        listed = ", ".join(known[:_MOST_LISTED]) + " and others" * (len(known) > _MOST_LISTED)
        cure = nearest(text, known) or f" The flow's branches are: {listed}."
        raise BadBranch(f"There is no branch '{shorten(text)}'.{cure}")

    def write(self, routes: Routes) -> str:
        """The cell that `read` takes for these routes."""
        return " + ".join(self._spelling(router, name) for router, names in routes.items() for name in names)

    def choices(self) -> list[str]:
        return [self._spelling(router, name) for router, names in self.names.items() for name in names]

    def _spelling(self, router: str, name: str) -> str:
        shared = any(other != router for other, _ in self._spellings[_folded(name)])
        return f"{router}: {name}" if shared else name

    def taken(self, entries: Iterable[Entry]) -> Routes:
        """The branches that a run took. For a router in a loop, those that it took at any time."""
        picked: dict[str, set[str]] = {}
        for entry in entries:
            if entry.part == "route" and entry.status == "done" and SUBFLOW not in entry.key:
                picked.setdefault(entry.step, set()).update(entry.output["picked"])
        return self._in_order(picked)

    def _in_order(self, sets: dict[str, set[str]]) -> Routes:
        return {each: [n for n in names if n in sets[each]] for each, names in self.names.items() if each in sets}
