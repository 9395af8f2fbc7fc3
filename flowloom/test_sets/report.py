"""What a trial shows: its score, a confusion matrix for each router, and how it differs from an earlier one."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from flowloom.test_sets.checks import Verdict
from flowloom.test_sets.routers import Routers
from flowloom.test_sets.table import columns_of
from nodes_library.documents.tables import write_csv
from storage.test_sets import Trial

NO_BRANCH = "(no branch)"


def percent(part: int, whole: int) -> str:
    """Never 100% while a row fails."""
    return f"{min(round(100 * part / max(whole, 1), 1), 100 if part == whole else 99.9):g}%"


@dataclass(frozen=True)
class Matrix:
    router: str
    labels: list[str]
    """The branches in drawn order, then the sets of several that came up."""
    counts: Counter[tuple[str, str]]
    """By what was expected and what was taken."""

    @property
    def right(self) -> int:
        return sum(count for (expected, taken), count in self.counts.items() if expected == taken)

    def mistakes(self) -> list[tuple[str, str, int]]:
        """The most frequent first."""
        return [(expected, taken, count) for (expected, taken), count in self.counts.most_common() if expected != taken]

    def axes(self, most: int) -> tuple[list[str], list[str]]:
        """The rows and columns to show. Of more than `most` labels, those in the most frequent mistakes."""
        shown = list(dict.fromkeys([*(label for mistake in self.mistakes() for label in mistake[:2]), *self.labels]))
        columns = [label for label in self.labels if label in shown[:most]]
        expected = {label for label, _ in self.counts}
        return [label for label in columns if label in expected], columns


@dataclass(frozen=True)
class Changes:
    """Among the rows that two trials share, with the same message and the same expectations."""

    shared: int
    fixed: list[Verdict]
    broken: list[Verdict]


@dataclass(frozen=True)
class Report:
    trial: Trial
    routers: Routers
    verdicts: list[Verdict]
    """Of the rows that finished, in order."""

    @cached_property
    def failed(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if not verdict.passed]

    @property
    def passed(self) -> int:
        return len(self.verdicts) - len(self.failed)

    @property
    def tokens(self) -> int:
        return sum(verdict.tokens for verdict in self.verdicts)

    @property
    def model_calls(self) -> int:
        return sum(verdict.model_calls for verdict in self.verdicts)

    @cached_property
    def matrices(self) -> list[Matrix]:
        matrices = []
        for router, names in self.routers.names.items():
            counts = Counter(
                (" + ".join(verdict.expected[router]), " + ".join(verdict.taken.get(router, [NO_BRANCH])))
                for verdict in self.verdicts
                if router in verdict.expected
            )
            if seen := {label for pair in counts for label in pair}:
                others = sorted(seen - set(names), key=lambda label: (label == NO_BRANCH, label))
                matrices.append(Matrix(router, [*(name for name in names if name in seen), *others], counts))
        return matrices

    @cached_property
    def remarks(self) -> list[str]:
        """What makes the score look better than it is."""
        branches = [branch for node in self.routers.nodes.values() for branch in node.branches]
        examples = {example.casefold() for branch in branches for example in branch.examples}
        taught = sum(bool(verdict.expected) and verdict.input.casefold() in examples for verdict in self.verdicts)
        bare = sum(verdict.expects_nothing for verdict in self.verdicts)
        remarks = {
            "Rows that expect nothing, and so pass if the flow answers at all": bare,
            "Messages that a router has as examples, and so finds easy": taught,
        }
        return [f"{text}: {count:,}." for text, count in remarks.items() if count]

    def since(self, earlier: "Report") -> Changes:
        before = {frozenset(verdict.cells.items()): verdict.passed for verdict in earlier.verdicts}
        shared = [(each, before[key]) for each in self.verdicts if (key := frozenset(each.cells.items())) in before]
        fixed = [verdict for verdict, passed in shared if verdict.passed and not passed]
        return Changes(len(shared), fixed, [verdict for verdict, passed in shared if passed and not verdict.passed])

    def as_csv(self) -> bytes:
        columns = columns_of(verdict.cells for verdict in self.verdicts)
        rows: list[list[Any]] = [["row", *columns, "passed", "went to", "output", "why", "seconds", "tokens"]]
        for each in self.verdicts:
            outcome = ["yes" if each.passed else "no", self.routers.write(each.taken), each.output]
            costs = [each.seconds, each.tokens]
            rows.append([each.row, *map(each.cells.get, columns), *outcome, " ".join(each.problems), *costs])
        return write_csv(rows)

    def as_json(self) -> dict[str, Any]:
        shown = ("row", "input", "output", "passed", "problems", "expected", "taken", "run", "seconds", "tokens")
        confusion: dict[str, dict[str, dict[str, int]]] = {}
        for matrix in self.matrices:
            for (expected, taken), count in sorted(matrix.counts.items()):
                confusion.setdefault(matrix.router, {}).setdefault(expected, {})[taken] = count
        return {
            "total": self.trial.total,
            "passed": self.passed,
            "rows": [{name: getattr(verdict, name) for name in shown} for verdict in self.verdicts],
            "confusion": confusion,
            "seconds": round(self.trial.seconds, 3),
            "model_calls": self.model_calls,
            "tokens": self.tokens,
            "error": self.trial.error,
        }
