"""A group's router: its settings, and the decision that it comes to."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

from nodes_library.conditions import Condition, Match, hold, in_words
from nodes_library.errors import StepError
from nodes_library.routing.route import Option, Route
from nodes_library.settings import Settings, Steps, Template, setting
from nodes_library.step import Step

_BY_RULES: dict[str, list[Any]] = {"router.by": ["rules"]}
_BY_WORDS: dict[str, list[Any]] = {"router.by": ["meaning", "model"]}
_ROUTED: dict[str, list[Any]] = {"router.by": ["meaning", "model", "rules"]}


class Branch(Settings):
    name: str = setting(..., "Branch name", "Any text. It labels this branch's output.", min_length=1)
    description: str = setting("", "What it is for", "Which messages belong here.", widget="line", shown_if=_BY_WORDS)
    examples: list[str] = setting(
        [], "Example messages", "One a line. A few make routing surer.", widget="lines", shown_if=_BY_WORDS
    )
    when: list[Condition] = setting([], "Conditions", "With rules: when to take this branch.", shown_if=_BY_RULES)
    match: Match = setting("all", "Conditions that must hold", "All of them, or any one.", shown_if=_BY_RULES)
    otherwise: bool = setting(
        False, "Take it when nothing else fits", "At most one branch can be this one.", shown_if=_ROUTED
    )
    steps: Steps = setting([], "Steps", "The branch's chain.")


class Router(Settings):
    by: Literal["meaning", "model", "rules"] = setting(
        "meaning", "Decide by", "Meaning needs no key, a model understands most, and rules are exact."
    )
    pick: Literal["one", "many"] = setting(
        "one", "Pick", "Exactly one branch, or every branch that fits.", labels={"one": "One", "many": "All that fit"}
    )
    message: Template = setting(
        "{{ previous }}",
        "Message",
        "What to route, and give to the branches.",
        widget="line",
        advanced=True,
        shown_if=_BY_WORDS,
    )
    instructions: Template = setting(
        "", "Guidance", "Extra advice for the model.", widget="text", advanced=True, shown_if=_BY_WORDS
    )
    ask_model_when_unsure: bool = setting(
        False,
        "Ask a model when unsure",
        "By meaning: hand only the close calls to a chat model.",
        advanced=True,
        shown_if={"by": ["meaning"]},
    )
    connection: str | None = setting(
        None, "Connection", "The provider to ask.", widget="connection", advanced=True, shown_if=_BY_WORDS
    )
    model: str | None = setting(
        None, "Model", "Empty for the connection's own.", widget="model", advanced=True, shown_if=_BY_WORDS
    )

    async def decide(self, step: Step, branches: list[Branch]) -> Route:
        """The branches to run, in drawn order. There is always at least one."""
        given = step.names["previous"] if self.by == "rules" else step.fill(self.message)
        route = await self._ask(step, branches, given)
        picked = {branch.name: route.picked[branch.name] for branch in branches if branch.name in route.picked}
        if not picked:
            spare = next((branch for branch in branches if branch.otherwise), None)
            if spare is None:
                cure = "Add a branch marked `otherwise` for such messages."
                raise StepError(f"The router picked no branch. {route.why} {cure}", final=self.by != "model")
            picked = {spare.name: given}
        return replace(route, picked=picked)

    async def _ask(self, step: Step, branches: list[Branch], given: Any) -> Route:
        many = self.pick == "many"
        if self.by == "rules":
            return _by_rules(step, branches, given, many)
        options = [Option(each.name, each.description, each.examples, each.otherwise) for each in branches]
        if self.by == "meaning":
            # Imported here, so that an exported flow ships only the way of routing that it uses.
            from nodes_library.routing.by_meaning import route_by_meaning

            route = await route_by_meaning(step, given, options, many=many)
            if not (route.unsure and self.ask_model_when_unsure):
                return route
        from nodes_library.routing.by_model import route_by_model

        advice = step.text(self.instructions)
        return await route_by_model(
            step, given, options, many=many, instructions=advice, connection=self.connection, model=self.model
        )

    def problems(self, branches: list[Branch]) -> Iterator[str]:
        if sum(branch.otherwise for branch in branches) > 1:
            yield "Only one branch can be marked `otherwise`. Unmark the others."
        for branch in branches:
            if self.by != "rules":
                if branch.when and not (branch.description or branch.examples or branch.otherwise):
                    yield f"Branch '{branch.name}' has only conditions. Describe it, or let the router decide by rules."
                continue
            if not branch.when and not branch.otherwise:
                yield f"Branch '{branch.name}' can never be picked. Give it a condition or mark it `otherwise`."
            for condition in branch.when:
                yield from (f"Branch '{branch.name}': {problem}" for problem in condition.problems())


def _by_rules(step: Step, branches: list[Branch], given: Any, many: bool) -> Route:
    picked, reasons = {}, []
    for branch in branches:
        if hold(branch.when, branch.match, step.names):
            picked[branch.name] = given
            reasons.append(in_words(branch.when, branch.match))
            if not many:
                break
    return Route(picked, f"Rule: {'; '.join(reasons)}" if picked else "No rule matched.")
