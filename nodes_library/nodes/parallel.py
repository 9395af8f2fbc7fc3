"""The `parallel` block: a group of branches, with or without a router."""

from collections import Counter
from collections.abc import Iterator

from nodes_library.node import Catalog, Node, PaletteEntry
from nodes_library.routing.router import Branch, Router
from nodes_library.settings import setting

_PARALLEL = PaletteEntry(
    "parallel",
    "Parallel",
    "view_column",
    "logic",
    "Run several branches at once",
    {"branches": [{"name": "first", "steps": []}, {"name": "second", "steps": []}]},
    "group fan out together",
)
_ROUTER = PaletteEntry(
    "router",
    "Router",
    "alt_route",
    "logic",
    "Send each message to the branch that fits",
    {
        "router": {"by": "meaning", "pick": "one"},
        "branches": [
            {"name": "orders", "description": "Where an order is and when it will be delivered", "steps": []},
            {"name": "products", "description": "Products, their prices and whether they are in stock", "steps": []},
            {"name": "other", "otherwise": True, "steps": []},
        ],
    },
    "classify intent switch branch",
)
_IF = PaletteEntry(
    "if",
    "If / else",
    "call_split",
    "logic",
    "Take one way or another by a rule",
    {
        "router": {"by": "rules", "pick": "one"},
        "branches": [
            {"name": "yes", "when": [{"value": "{{ previous }}", "op": "contains", "to": "?"}], "steps": []},
            {"name": "no", "otherwise": True, "steps": []},
        ],
    },
    "condition rule check branch",
)


class Parallel(Node):
    """Runs its branches at the same time. With a router, it runs only those that the router picks.

    The output is an object, branch name to output, of the branches that ran, in drawn order. When the router picks
    one, it is that branch's output itself. If a branch fails, the others still finish and are kept.
    """

    type_name = "parallel"
    palette = (_ROUTER, _IF, _PARALLEL)

    router: Router | None = setting(None, "Router", "Without one, every branch runs.")
    branches: list[Branch] = setting(..., "Branches", "Each is a chain of its own.", min_length=1)

    @property
    def picks_one(self) -> bool:
        return self.router is not None and self.router.pick == "one"

    def entry(self) -> PaletteEntry:
        return _PARALLEL if self.router is None else _IF if self.router.by == "rules" else _ROUTER

    def summary(self) -> str:
        if self.router is None:
            return "Runs every branch at once"
        return f"Picks {'one' if self.picks_one else 'all that fit'} by {self.router.by}"

    def output_keys(self) -> list[str] | None:
        return None if self.picks_one else [branch.name for branch in self.branches]

    def problems(self, catalog: Catalog) -> Iterator[str]:
        for name, count in Counter(branch.name for branch in self.branches).items():
            if count > 1:
                yield f"Two branches are named '{name}'. Rename one."
        if self.router:
            yield from self.router.problems(self.branches)
        elif any(branch.when for branch in self.branches):
            yield "Its branches have conditions, but nothing reads them. Add `router: {by: rules}`, or remove them."
