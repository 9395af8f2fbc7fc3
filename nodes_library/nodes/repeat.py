"""The `repeat` block."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Literal

from nodes_library import limits
from nodes_library.conditions import Condition, Match, hold, in_words
from nodes_library.errors import StepError
from nodes_library.node import Catalog, Node, PaletteEntry
from nodes_library.settings import Steps, TemplateValue, setting


class Repeat(Node):
    """Runs its steps again and again until a condition holds. Inside, `round` counts from 1.

    After each round but the last it runs `between`, and the next round starts with that output. If the condition never
    holds the run fails, so that unapproved work does not go on. With no condition it runs `max_rounds` times.
    """

    type_name = "repeat"
    palette = (
        PaletteEntry(
            "repeat",
            "Repeat",
            "repeat",
            "logic",
            "Go round until the result is good",
            {"max_rounds": 3, "steps": []},
            "loop while until again",
        ),
    )
    read_inside: ClassVar[tuple[str, ...]] = ("until", "result")
    """The settings that are read at the end of a round, where the loop's own steps are readable."""

    steps: Steps = setting([], "Steps", "The chain of one round.")
    until: list[Condition] = setting([], "Stop when", "Checked after each round.")
    match: Match = setting("all", "Conditions that must hold", "All of them, or any one.", advanced=True)
    between: Steps = setting([], "Between rounds", "Runs before each further round.")
    max_rounds: int = setting(5, "Most rounds", "It never goes round more often.", ge=1, le=limits.ROUNDS)
    on_cap: Literal["fail", "continue"] = setting(
        "fail", "If the condition never holds", "Fail the run, or go on with the last result."
    )
    result: TemplateValue = setting(None, "Result", "Empty for the last step's output.", widget="line")

    def stops(self, number: int, names: Mapping[str, Any]) -> str | None:
        """Why the loop ends after this round, or None to go on."""
        if hold(self.until, self.match, names):
            return f"Stopped in round {number}: {in_words(self.until, self.match)}"
        if number < self.max_rounds:
            return None
        if not self.until:
            return f"Ran {number} rounds"
        reason = f'After {number} rounds, "{in_words(self.until, self.match)}" still does not hold.'
        if self.on_cap == "fail":
            raise StepError(f"{reason} Allow more rounds, or set `on_cap: continue` to go on anyway.", final=True)
        return f"{reason} Went on anyway."

    def summary(self) -> str:
        if not self.until:
            return f"{self.max_rounds} times"
        return f"Until {in_words(self.until, self.match)}, at most {self.max_rounds} times"

    def problems(self, catalog: Catalog) -> Iterator[str]:
        for condition in self.until:
            yield from condition.problems()
