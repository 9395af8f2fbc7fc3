"""Conditions: the rules of a router, and when a repeat stops."""

import operator
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any, Literal

import regex

from nodes_library import templates
from nodes_library.errors import StepError
from nodes_library.settings import Settings, TemplateValue, setting
from nodes_library.values import as_number, as_text, is_empty, shorten

Op = Literal[
    "equals", "not_equals", "contains", "not_contains", "matches", "greater_than", "less_than", "empty", "not_empty"
]
Match = Literal["all", "any"]

WORDS: dict[str, str] = {
    "equals": "is",
    "not_equals": "is not",
    "contains": "contains",
    "not_contains": "does not contain",
    "matches": "matches the pattern",
    "greater_than": "is more than",
    "less_than": "is less than",
    "empty": "is empty",
    "not_empty": "is not empty",
}
ALONE = ("empty", "not_empty")
"""The tests that compare with nothing."""

_PATTERN_SECONDS = 1
_COMMA_THOUSANDS = regex.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_COMMA_DECIMAL = regex.compile(r"[-+]?(\d+|[1-9]\d{0,2}([. ]\d{3})+),\d+")


class Condition(Settings):
    value: TemplateValue = setting("{{ previous }}", "Value", "What to look at.", widget="line")
    op: Op = setting("contains", "Test", "How to compare.", labels={**WORDS})
    to: TemplateValue = setting(
        None,
        "With",
        "What to compare it with.",
        widget="line",
        shown_if={"op": [op for op in WORDS if op not in ALONE]},
    )
    match_case: bool = setting(False, "Match case", "Tell upper from lower case. Patterns always do.", advanced=True)

    def holds(self, names: Mapping[str, Any]) -> bool:
        value = templates.fill(self.value, names)
        if self.op in ALONE:
            return is_empty(value) == (self.op == "empty")
        if self.op == "matches":
            return self._matches(as_text(value), names)
        to = templates.fill(self.to, names)
        if self.op in ("equals", "not_equals"):
            return self._equal(value, to) == (self.op == "equals")
        if self.op in ("contains", "not_contains"):
            return self._contains(value, to) == (self.op == "contains")
        return _compare(value, self.op, to)

    def _folded(self, value: Any) -> str:
        return as_text(value) if self.match_case else as_text(value).casefold()

    def _equal(self, left: Any, right: Any) -> bool:
        if (number := as_number(left)) is not None and (other := as_number(right)) is not None:
            return number == other
        if isinstance(left, dict | list) and isinstance(right, dict | list):
            return left == right
        if isinstance(left, bool) and isinstance(right, str):
            return right.strip().casefold() in (("true", "yes") if left else ("false", "no"))
        return self._folded(left).strip() == self._folded(right).strip()

    def _contains(self, whole: Any, part: Any) -> bool:
        if isinstance(whole, list):
            return any(self._equal(item, part) for item in whole)
        return self._folded(part) in self._folded(whole)

    def _matches(self, text: str, names: Mapping[str, Any]) -> bool:
        source = as_text(self.to)
        # A value inside a pattern is text to find. Only a lone one is a pattern itself.
        escape = None if templates.is_lone(source) else lambda value, _: regex.escape(value)
        pattern = templates.render(source, names, escape)
        try:
            return _compile(pattern).search(text, timeout=_PATTERN_SECONDS) is not None
        except TimeoutError:
            raise StepError(f'The pattern "{shorten(pattern)}" takes too long. Simplify it.', final=True) from None

    def problems(self) -> Iterator[str]:
        fixed = not isinstance(self.to, str) or ("{{" not in self.to and "{%" not in self.to)
        if self.op in ALONE or not fixed:
            return
        if self.to is None or (self.to == "" and self.op not in ("equals", "not_equals")):
            yield f'The condition "{self.words()}" has nothing to compare with. Fill that in (`to`).'
        elif self.op in ("greater_than", "less_than") and not _readings(self.to):
            yield f'The condition "{self.words()}" needs a number to compare with.'
        elif self.op == "matches":
            try:
                _compile(as_text(self.to))
            except StepError as error:
                yield str(error)

    def words(self) -> str:
        value = as_text(self.value).removeprefix("{{").removesuffix("}}").strip()
        to = "" if self.op in ALONE else shorten(self.to, 30)
        return f"{shorten(value, 30)} {WORDS[self.op]} {to}".strip()


def _compile(pattern: str) -> "regex.Pattern[str]":
    try:
        return regex.compile(pattern)
    except regex.error as error:
        message = f'"{shorten(pattern)}" is not a valid pattern ({error}). Put \\ before signs that are only text.'
        raise StepError(message, final=True) from None


def _readings(value: Any) -> set[Decimal]:
    """The numbers that a value can mean: none, one, or two for the likes of 1,234."""
    spellings = [value]
    if isinstance(value, str) and _COMMA_THOUSANDS.fullmatch(value.strip()):
        spellings.append(value.replace(",", ""))
    if isinstance(value, str) and _COMMA_DECIMAL.fullmatch(value.strip()):
        spellings.append(value.replace(".", "").replace(" ", "").replace(",", "."))
    return {number for spelling in spellings if (number := as_number(spelling)) is not None}


def _compare(left: Any, op: Op, right: Any) -> bool:
    test = operator.gt if op == "greater_than" else operator.lt
    results = {test(a, b) for a in _readings(left) for b in _readings(right)}
    if len(results) > 1:
        unclear = left if len(_readings(left)) > 1 else right
        message = f'The comma in "{unclear}" may mark thousands or decimals. Write the number without it.'
        raise StepError(message, final=True)
    return results == {True}


def hold(conditions: list[Condition], match: Match, names: Mapping[str, Any]) -> bool:
    """Whether all, or any, of the conditions hold. An empty list never holds."""
    return bool(conditions) and (all if match == "all" else any)(each.holds(names) for each in conditions)


def in_words(conditions: list[Condition], match: Match) -> str:
    return (" and " if match == "all" else " or ").join(condition.words() for condition in conditions)
