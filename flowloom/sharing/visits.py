"""What a visitor does with a link. Nothing here reaches another version, or another visitor's chat."""

import asyncio
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from builder.engine.program import Program
from builder.header import BadInput
from flowloom.flows import Conflict, NotFound
from flowloom.results import OpenQuestion
from flowloom.runner.options import RunOptions
from flowloom.sharing.allowance import Allowance
from flowloom.sharing.keys import Forbidden
from flowloom.sharing.links import VISITOR_CHAT, Link
from flowloom.sharing.public import public_program
from flowloom.studio import Studio
from nodes_library.questions import Answer
from storage.runs import StoredRun

SHORTEST_SECRET = 32
_SHOWN_TURNS = 50


@dataclass(frozen=True)
class Visit:
    link: Link
    chat: str

    @classmethod
    def of(cls, link: Link, secret: str) -> "Visit":
        """`secret` is made up by the visitor's browser. Only its digest is stored."""
        if len(secret) < SHORTEST_SECRET:
            raise BadInput(f"Send the header X-Chat, with at least {SHORTEST_SECRET} random characters.")
        return cls(link, f"{VISITOR_CHAT}{link.id}:{hashlib.sha256(secret.encode()).hexdigest()[:32]}")

    def owns(self, run: StoredRun) -> bool:
        return (run.flow, run.chat, run.options.get("origin")) == (self.link.flow, self.chat, "link")


class Visits:
    def __init__(self, studio: Studio) -> None:
        self.studio, self.history = studio, studio.history
        self.allowance = studio.part(Allowance)
        self._call = studio.database.call

    def program(self, link: Link) -> Program:
        """What the link shows."""
        return public_program(self.studio, link.snapshot)

    def runs(self, visit: Visit, most: int = _SHOWN_TURNS) -> list[StoredRun]:
        """The chat's last runs, oldest first."""
        latest = self.history.runs.latest(visit.link.flow, visit.chat, most=most)
        return [run for run in reversed(latest) if visit.owns(run)]

    def run(self, visit: Visit, run_id: str) -> StoredRun:
        run = self.history.runs.get(run_id)
        if not run or not visit.owns(run):
            raise NotFound("This message is not in your chat.")
        return run

    async def send(self, visit: Visit, message: str, inputs: Mapping[str, Any]) -> str:
        """Start a run, or reply to the question that the last one asked. Returns the run's id."""
        link = visit.link
        if asked := await self._call(self.studio.runs.asking, link.flow, visit.chat):
            return await self.answer(visit, *asked, Answer(value=message))

        async def start(model_calls: int) -> str:
            busy = any(run.status == "running" for run in await self._call(self.runs, visit, 1))
            asked_since = await self._call(self.studio.runs.asking, link.flow, visit.chat)
            if busy or asked_since:
                raise Conflict("Wait for the answer to your last message first.")
            options = RunOptions(origin="link", max_model_calls=model_calls, scratch_shop=True)
            return await self.studio.runs.start(
                link.flow, message, snapshot=link.snapshot, thread=visit.chat, inputs=inputs, options=options
            )

        return await self.allowance.spend(link, start)

    async def question(self, visit: Visit, run_id: str, question_id: str) -> OpenQuestion:
        """An open question that this visitor may answer."""
        await self._call(self.run, visit, run_id)
        for question in await self._call(self.history.questions, run_id):
            if question.id == question_id and visit.link.rules.lets_visitors_answer(question):
                return question
        raise Forbidden("This is not yours to answer, or it has been answered already.")

    async def answer(self, visit: Visit, run_id: str, question_id: str, answer: Answer) -> str:
        await self.question(visit, run_id, question_id)
        cap = (await self._call(self.run, visit, run_id)).options["max_model_calls"]
        used = (await asyncio.to_thread(self.history.result, run_id)).usage.model_calls

        async def go_on(_: int) -> str:
            await self.studio.runs.answer(run_id, question_id, answer)
            return run_id

        return await self.allowance.spend(visit.link, go_on, needed=cap - used, used=used)

    async def stop(self, visit: Visit, run_id: str) -> None:
        await self._call(self.run, visit, run_id)
        await self.studio.runs.stop(run_id)
