"""Finds every problem in a flow before it runs, each with its step and cure."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice

from builder.bundle import catalog_for
from builder.flow_file import lines_of
from builder.header import BadInput
from builder.names import FILES, ITEM_NAMES, ROUND_NAMES, id_problem
from builder.outline import Place, Reach, reach
from builder.plan import Plan
from builder.problems import Problem
from builder.tree import Document, walk_paths
from nodes_library import limits, templates
from nodes_library.errors import StepError
from nodes_library.node import Catalog
from nodes_library.nodes.repeat import Repeat
from nodes_library.plugins import node_types
from nodes_library.settings import Holds
from nodes_library.sources import python_needs, sources
from nodes_library.templates import Reference
from nodes_library.values import nearest, shorten

__all__ = ["Problem", "check", "gather", "shape_problems", "with_lines"]

_MOST_PROBLEMS = 200
_LIQUID_PARTS = ("size", "first", "last")


def check(document: Document, catalog: Catalog) -> list[Problem]:
    return gather(document, catalog)[1]


def gather(document: Document, catalog: Catalog) -> tuple[dict[str, Document], list[Problem]]:
    """The flows that this one includes, at any depth and by the names it uses for them, and all its problems."""
    included = _Included(catalog_for(document, catalog))
    problems = included.problems(document, (document,))
    return included.flows, problems


def with_lines(problems: list[Problem], source: bytes | str) -> list[Problem]:
    """The problems with their lines in the file, in the file's order."""
    lines = lines_of(source, [problem.path for problem in problems]) if problems else []
    placed = [replace(problem, line=line) for problem, line in zip(problems, lines, strict=True)]
    return sorted(placed, key=lambda problem: problem.line or 0)


def shape_problems(document: Document) -> Iterator[Problem]:
    """The problems that keep a flow off the canvas, where every step must be an object with an id of its own."""
    seen = set()
    owners = [((), document), *walk_paths(document)]
    for path, step in owners:
        if not isinstance(step, dict):
            yield Problem(None, f'"{shorten(step)}" is not a step. A step has an `id` and a `type`.', path=path)
            continue
        name = step.get("id")
        if path and not (isinstance(name, str) and name):
            yield Problem(None, f"A step of type '{step.get('type')}' needs an `id` that is a word.", path=path)
        elif path and name in seen:
            yield Problem(name, f"Two steps are named '{name}'. Rename one.", path=(*path, "id"))
        elif path:
            seen.add(name)
        branches = step.get("branches") if isinstance(step.get("branches"), list) else []
        lists = [step.get(key) for key in ("steps", "between", "branches")]
        lists += [branch.get("steps") if isinstance(branch, dict) else "" for branch in branches or ()]
        if any(value is not None and not isinstance(value, list) for value in lists):
            cure = "Start each entry with a dash, and give each branch a `name` and `steps`."
            yield Problem(str(name) if path else None, f"Steps and branches must be lists. {cure}", path=path)


class _Included:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.flows: dict[str, Document] = {}
        self.verdicts: dict[str, str | None] = {}

    def problems(self, document: Document, around: tuple[Document, ...]) -> list[Problem]:
        plan = Plan(document)
        found = [*shape_problems(document), *plan.problems, *islice(_Checks(plan, self.catalog), _MOST_PROBLEMS)]
        for place, node in plan.nodes.items():
            for reference in node.subflows(self.catalog):
                if reference not in self.verdicts:
                    self.verdicts[reference] = self._verdict(reference, around)
                if verdict := self.verdicts[reference]:
                    found.append(Problem(place.id, verdict, path=place.path))
        return found

    def _verdict(self, reference: str, around: tuple[Document, ...]) -> str | None:
        document = self.catalog.flow(reference)
        if document is None:
            return f"There is no saved flow '{reference}'. Import it, or choose another."
        name = document.get("name", reference)
        if document in around:
            return f"The flow '{name}' includes itself, so it would never end. Choose another flow."
        if len(around) > limits.NESTING:
            return f"Flows include each other past the limit of {limits.NESTING} levels. Include fewer."
        self.flows[reference] = document
        inner = self.problems(document, (*around, document))
        return f"The flow '{name}' has a problem. {inner[0]}" if inner else None


class _Checks:
    def __init__(self, plan: Plan, catalog: Catalog) -> None:
        self.plan = plan
        self.catalog = catalog

    def __iter__(self) -> Iterator[Problem]:
        yield from (Problem(None, message, path=("inputs",)) for message in self._inputs())
        for place in self.plan.places:
            if place.id and (message := id_problem(place.id)):
                yield Problem(place.id, message, path=(*place.path, "id"))
            if node := self.plan.nodes.get(place):
                yield from (Problem(place.id, message, path=place.path) for message in node.problems(self.catalog))
            if node_type := node_types().get(place.type):
                for text, language, field in sources(node_type, place.data):
                    reader = place.round_end if node_type is Repeat and field in Repeat.read_inside else place
                    for message in dict.fromkeys(self._source(reader, text, language)):
                        yield Problem(place.id, message, path=(*place.path, field))

    def _inputs(self) -> Iterator[str]:
        fields = self.plan.header.inputs
        counts = Counter(field.name for field in fields)
        yield from (f"Two inputs are named '{name}'. Rename one." for name, count in counts.items() if count > 1)
        for field in fields:
            if field.type == "choice" and not field.options:
                yield f"The input '{field.name}' is a choice with no options. Add some."
            elif field.default is not None:
                try:
                    field.read(field.default)
                except BadInput as error:
                    yield f"{error} Change its default."

    def _source(self, reader: Place, text: str, language: Holds) -> Iterator[str]:
        try:
            liquid = language is Holds.LIQUID
            found = templates.references(text) if liquid else map(Reference, sorted(python_needs(text)))
        except StepError as error:
            yield str(error)
            return
        for reference in found:
            if not (liquid and reference.name in templates.OWN_NAMES):
                yield from self._reference(reader, reference)

    def _reference(self, reader: Place, reference: Reference) -> Iterator[str]:
        name, part = reference.name, reference.part
        if name in reader.given_names:
            if name == FILES and part and part not in _LIQUID_PARTS:
                yield f"It reads 'files.{part}', but 'files' is a list. Write 'files.first.{part}' for the first file."
            keys = self._flow_keys.get(name)
        elif target := self.plan.by_id.get(name):
            if not isinstance(why := reach(reader, target), Reach):
                yield f"It reads '{name}', {why}"
            node = self.plan.nodes.get(target)
            keys = node.output_keys() if node and node.fallback is None else None
        elif name in (*ITEM_NAMES, *ROUND_NAMES):
            yield f"It reads '{name}', which exists only inside a {'For each' if name in ITEM_NAMES else 'Repeat'}."
            return
        else:
            known = [*reader.given_names, *(place.id for place in self.plan.readable(reader))]
            yield f"It reads '{name}', but nothing has that name.{nearest(name, known) or _offer(known)}"
            return
        if part and keys is not None and part not in keys and part not in _LIQUID_PARTS:
            yield f"It reads '{name}.{part}', but '{name}' has no '{part}'.{nearest(part, keys) or _offer(keys)}"

    @cached_property
    def _flow_keys(self) -> dict[str, list[str]]:
        keys = {"chat": [str(place.data.get("name")) for place in self.plan.places if place.type == "set"]}
        if all(problem.step for problem in self.plan.problems):
            header = self.plan.header
            keys |= {"inputs": [field.name for field in header.inputs], "constants": list(header.constants)}
        return keys


def _offer(known: list[str]) -> str:
    return f" Use one of: {', '.join(known[-12:])}." if known else " Add it first."
