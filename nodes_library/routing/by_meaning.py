"""Picks branches by how close a message is in meaning to their examples, descriptions and names."""

import asyncio
import re
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any

from nodes_library.meaning.clauses import clauses, passages, tidy
from nodes_library.meaning.service import Model, Topics
from nodes_library.routing.route import Option, Route
from nodes_library.step import Step
from nodes_library.values import as_text, shorten

if TYPE_CHECKING:
    from nodes_library.meaning.classifier import Match

SURE = 0.7
"""The confidence under which a chat model would do better."""
SECOND_OPINION = 1.5
"""How far over the bar a clause must be to bring in another branch."""
LONG = 10_000


@dataclass(frozen=True)
class Reading:
    """A part of the message, and the branch that it is closest to."""

    text: str
    option: Option
    match: "Match"
    nearest: str

    @property
    def strength(self) -> float:
        return max(self.match.scores) / self.match.bar


async def route_by_meaning(step: Step, message: Any, options: list[Option], *, many: bool) -> Route:
    may_decline = any(option.otherwise for option in options)
    known = [option for option in options if any(lessons(option))]
    text = as_text(message)
    if not known:
        return Route({}, "There is no branch to compare the message with.")
    if may_decline and not text.strip():
        return Route({}, "The message is empty.")

    model, topics = await choose_model(step, text, known)

    async def read(parts: list[str]) -> list[Reading]:
        matches = await step.services.meaning.classify(parts, topics, model, step.progress)
        return [
            Reading(part, known[match.best], match, topics[match.best][match.nearest])
            for part, match in zip(parts, matches, strict=True)
        ]

    if many and isinstance(message, str):
        parts = clauses(text) if len(text) < LONG else await asyncio.to_thread(clauses, text)
        if len(parts) > 1 and (route := share_out(await read(parts), known)):
            return route
    parts = passages(text) if len(text) < LONG else await asyncio.to_thread(passages, text)
    best = max(await read(parts or [""]), key=lambda reading: reading.strength)
    return pick_one(best, message, known, may_decline)


def lessons(option: Option) -> tuple[list[str], list[str], list[str]]:
    """What stands for a branch, the most telling first: its examples, its description and its name."""
    examples = [example for example in option.examples if example.strip()]
    description = [option.description] if option.description.strip() else []
    name = re.sub(r"[_-]|(?<=[a-z])(?=[A-Z])", " ", option.name)
    return examples, description, [] if option.otherwise else [name]


async def choose_model(step: Step, text: str, options: list[Option]) -> tuple[Model, Topics]:
    """English is enough when the message is in it, and every branch has it among its most telling texts."""
    taught = [lessons(option) for option in options]
    topics = tuple(tuple(dict.fromkeys(line for kind in kinds for line in kind)) for kinds in taught)
    lines = [line for topic in topics for line in topic]
    message, *verdicts = await step.services.meaning.in_english([text, *lines], step.progress)
    foreign = {line for line, english in zip(lines, verdicts, strict=True) if english is False}
    readable = message or (message is None and not foreign)
    if readable and not any(foreign.issuperset(next(filter(None, kinds))) for kinds in taught):
        return "english", tuple(tuple(line for line in topic if line not in foreign) for topic in topics)
    return "multilingual", topics


def pick_one(reading: Reading, message: Any, options: list[Option], may_decline: bool) -> Route:
    *chances, nothing = reading.match.chances()
    scores = {option.name: round(chance, 3) for option, chance in zip(options, chances, strict=True)}
    name, example = reading.option.name, shorten(reading.nearest)
    if reading.match.fits or not may_decline or reading.option.otherwise:
        chance = max(chances) + (nothing if reading.option.otherwise else 0)
        why = f"{percent(chance)} sure of “{name}”: the message is closest to “{example}”."
        return Route({name: message}, why, scores, unsure=chance < SURE)
    why = f"{percent(nothing)} sure that no branch fits: even the closest, “{example}”, is about something else."
    return Route({}, why, scores, unsure=nothing < SURE)


def share_out(readings: list[Reading], options: list[Option]) -> Route | None:
    """Gives each branch its clauses; one that asks for nothing stays with its neighbour. None if no two branches."""
    strongest: dict[str, Reading] = {}
    for reading in sorted(readings, key=lambda reading: reading.strength):
        if reading.strength >= SECOND_OPINION:
            strongest[reading.option.name] = reading
    if len(strongest) < 2:
        return None

    asking = [reading.match.fits and reading.option.name in strongest for reading in readings]
    owner = readings[asking.index(True)].option.name
    owned = []
    for reading, asks in zip(readings, asking, strict=True):
        owner = reading.option.name if asks else owner
        owned.append((owner, reading.text))
    shares: dict[str, list[str]] = {option.name: [] for option in options if option.name in strongest}
    for name, run in groupby(owned, key=lambda pair: pair[0]):
        shares[name].append(tidy("".join(text for _, text in run)))

    chances = zip(*(reading.match.chances() for reading in readings), strict=True)
    scores = {option.name: round(max(column), 3) for option, column in zip(options, chances, strict=False)}
    reasons = [
        f"“{name}” ({percent(scores[name])} sure, like “{shorten(strongest[name].nearest, 40)}”)" for name in shares
    ]
    return Route(
        {name: " ".join(parts) for name, parts in shares.items()},
        f"The message is about {', '.join(reasons[:-1])} and {reasons[-1]}.",
        scores,
        unsure=any(scores[name] < SURE for name in shares),
    )


def percent(chance: float) -> str:
    return f"{min(chance, 0.99):.0%}"
