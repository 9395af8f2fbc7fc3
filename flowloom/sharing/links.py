"""What an owner does with links: publish, change and revoke them, and approve what visitors' runs wait for."""

import secrets
import time
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict, Field

from builder.problems import FlowProblems
from flowloom.flows import NotFound
from flowloom.results import OpenQuestion
from flowloom.studio import Studio
from nodes_library.values import shorten
from storage.links import LinkStore, StoredLink
from storage.runs import StoredRun

LINK_PATH = "/s/"
VISITOR_CHAT = "link:"
"""How the name of each visitor's chat starts."""

_MOST_WAITING = 200


class Rules(BaseModel):
    """What a link's visitors may see and use."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    show_canvas: bool = Field(
        False, title="Show the canvas", description="Visitors watch the steps light up. They see names, not prompts."
    )
    show_details: bool = Field(
        False,
        title="Show prompts, state and errors",
        description="Visitors see each step's output and the full text of errors, and prompts on the canvas.",
    )
    offer_file: bool = Field(
        False,
        title="Offer a copy of the flow file",
        description="The file holds every prompt and address, and the flows and tools that it uses. It holds no key.",
    )
    visitors_approve: bool = Field(
        False,
        title="Visitors answer approvals",
        description="Visitors see, edit and approve what their own runs wait for. Otherwise only you can.",
    )
    messages_per_minute: int = Field(
        30, ge=1, le=10_000, title="Messages a minute", description="For all visitors together."
    )
    model_calls_per_message: int = Field(
        25, ge=1, le=10_000, title="Model calls a message", description="A run that needs more fails."
    )
    model_calls_per_day: int = Field(
        500, ge=1, le=1_000_000, title="Model calls a day", description="For all visitors together, in any 24 hours."
    )

    def lets_visitors_answer(self, question: OpenQuestion) -> bool:
        """Only an owner can check what came of outside work that was cut off."""
        return question.kind == "ask" or (self.visitors_approve and question.kind != "cut_off")


@dataclass(frozen=True)
class Link:
    id: str
    token: str
    flow: str
    snapshot: str
    published: float
    rules: Rules

    @property
    def path(self) -> str:
        return LINK_PATH + self.token


@dataclass(frozen=True)
class Approval:
    """Something in a visitor's run that waits for a yes or no."""

    run: StoredRun
    question: OpenQuestion


class Links:
    def __init__(self, studio: Studio) -> None:
        self.studio = studio
        self.store = LinkStore(studio.database)

    def publish(self, flow_id: str, rules: Rules | None = None) -> Link:
        """A new link to a saved flow as it is now. Raises `FlowProblems` for one that cannot run."""
        token, chosen = secrets.token_hex(16), (rules or Rules()).model_dump()
        stored = StoredLink(secrets.token_hex(4), token, flow_id, self._pin(flow_id), time.time(), chosen)
        self.store.add(stored)
        return _link(stored)

    def update(self, link_id: str) -> Link:
        """Have a link run its flow as it is now. Its address and its visitors' chats stay."""
        self.store.change(link_id, snapshot=self._pin(self.get(link_id).flow), published=time.time())
        return self.get(link_id)

    def set_rules(self, link_id: str, rules: Rules) -> Link:
        self.store.change(link_id, rules=rules.model_dump())
        return self.get(link_id)

    def revoke(self, link_id: str) -> None:
        """The address stops working for good. The runs stay in the flow's history."""
        if not self.store.delete(link_id):
            raise _no_link(link_id)

    def get(self, link_id: str) -> Link:
        for stored in self.store.find(id=link_id):
            return _link(stored)
        raise _no_link(link_id)

    def opened_by(self, token: str) -> Link:
        for stored in self.store.find(token=token):
            return _link(stored)
        raise NotFound("This link does not work. It may be mistyped, or its owner has turned it off.")

    def of(self, flow_id: str | None = None) -> list[Link]:
        """The links to one flow or to all, last published first."""
        return [_link(stored) for stored in (self.store.find(flow=flow_id) if flow_id else self.store.find())]

    def is_latest(self, link: Link) -> bool:
        programs = self.studio.programs
        try:
            return (programs.ready(link.flow) or programs.pin(link.flow)).snapshot == link.snapshot
        except FlowProblems:
            return False

    def approvals(self, flow_id: str) -> list[Approval]:
        """What the flow's visitors wait for its owner to approve, oldest first."""
        rules, strictest = {VISITOR_CHAT + link.id: link.rules for link in self.of(flow_id)}, Rules()
        return [
            Approval(run, question)
            for run in self.store.waiting_runs(flow_id, VISITOR_CHAT, _MOST_WAITING)
            for question in self.studio.history.questions(run.id)
            if not rules.get(run.chat.rpartition(":")[0], strictest).lets_visitors_answer(question)
        ]

    def _pin(self, flow_id: str) -> str:
        return self.studio.programs.pin(self.studio.flows.get(flow_id).id).snapshot


def _link(stored: StoredLink) -> Link:
    return Link(**{**vars(stored), "rules": Rules.model_validate(stored.rules)})


def _no_link(link_id: str) -> NotFound:
    return NotFound(f"There is no link with the id '{shorten(link_id)}'.")
