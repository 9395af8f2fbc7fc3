"""Runs flows for chat clients that keep the conversation themselves and send all of it each time."""

import hashlib
import json
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from typing import Any

from flowloom.results import RunResult
from flowloom.runner.options import RunOptions
from flowloom.sharing.answer_steps import answer_steps
from flowloom.studio import USER_ERRORS, Studio
from nodes_library.documents.answers import in_words
from nodes_library.errors import FlowloomError
from nodes_library.journal import Entry
from nodes_library.models.memory import TURNS
from nodes_library.values import as_text
from storage.conversations import ConversationStore
from storage.runs import StoredRun


class RunFailed(FlowloomError):
    """A run gave no answer, and the caller's protocol has no other way to say so."""


@dataclass(frozen=True)
class Conversation:
    flow: str
    caller: str
    """Conversations of different callers are never taken for one another."""
    inputs: dict[str, Any]
    turns: list[tuple[str, str]]
    message: str

    def digest(self) -> str:
        """Of all but the new message. Clients trim the space around what they store."""
        turns = [[text.strip() for text in turn] for turn in self.turns]
        return hashlib.sha256(
            json.dumps([self.flow, self.caller, self.inputs, turns], sort_keys=True).encode()
        ).hexdigest()


async def said_by(studio: Studio, result: RunResult) -> str:
    """What a run that has come to rest says in a chat that has only text."""
    if result.status in ("failed", "stopped"):
        raise RunFailed(result.error or f"The run {result.run} was stopped.")
    for question in result.waiting:
        if question.kind == "ask":
            entries = await studio.database.call(studio.history.entries, result.run) if result.replies else []
            return "\n\n".join([*_said_lately(entries), question.message])
    if result.waiting:
        return f"This needs approval at step '{result.waiting[0].step}' first. The run {result.run} is waiting for it."
    text = result.error or (result.output if isinstance(result.output, str) else as_text(in_words(result.output)))
    files = [f"{file['name']}: /api/runs/{result.run}/files/{file['file']}" for file in result.files]
    return "\n\n".join(filter(None, [text, *files]))


def _said_lately(entries: list[Entry]) -> list[str]:
    """What `reply` steps have said since the last question that was answered. The next one may be about that."""
    answered = (entry.started for entry in entries if entry.status == "done" and "question" in entry.detail)
    since = max(answered, default=0)
    return [
        as_text(in_words(each.detail["said"])) for each in entries if "said" in each.detail and each.started > since
    ]


class Conversations:
    def __init__(self, studio: Studio) -> None:
        self.studio = studio
        self.store = ConversationStore(studio.database)
        self._call = studio.database.call
        self._took_back: set[tuple[str, str]] = set()
        """The snapshots' steps whose model has streamed its thinking as if it were the answer."""

    async def start(self, conversation: Conversation, files: list[dict[str, Any]]) -> str:
        """A conversation that is just as a run left it goes on in that run's chat, with its kept values and its open
        question. Any other starts a new chat that remembers what the client sent.
        """
        last = await self._call(self._left_by, conversation) if conversation.turns else None
        earlier = last.options.get("earlier", []) if last else conversation.turns[-TURNS:]
        try:
            return await self.studio.runs.start(
                conversation.flow,
                conversation.message,
                thread=last.chat if last else None,
                inputs=conversation.inputs,
                options=RunOptions(earlier=earlier, files=files),
            )
        except USER_ERRORS:
            if last:
                # The client will send the refused message again, and must find its chat then.
                await self._call(self.store.put, conversation.digest(), last.id)
            raise

    def _left_by(self, conversation: Conversation) -> StoredRun | None:
        run_id = self.store.take(conversation.digest())
        return self.studio.history.runs.get(run_id) if run_id else None

    async def finish(self, conversation: Conversation, run_id: str) -> tuple[str, RunResult]:
        result = await self.studio.runs.wait(run_id)
        text = await said_by(self.studio, result)
        # A chat remembers only the turns that were answered, so after any other the client's own history takes over.
        if result.status == "done" or any(question.kind == "ask" for question in result.waiting):
            after = replace(conversation, turns=[*conversation.turns, (conversation.message, text)])
            await self._call(self.store.put, after.digest(), run_id)
        return text, result

    async def writing(self, run_id: str) -> AsyncIterator[str]:
        """The start of the answer, piece by piece, as far as it is sure to stand."""
        snapshot, steps = await self._call(self._answer_steps, run_id)
        shown = False
        async for events in self.studio.runs.watch(run_id):
            pieces: list[str] = []
            for event in events:
                if not steps.get(key := event.get("key", "")) or (snapshot, key) in self._took_back:
                    continue
                if event["type"] == "token":
                    pieces.append(event["text"])
                elif event["type"] == "restart":
                    self._took_back.add((snapshot, key))
                    pieces.clear()
                    if shown:
                        raise RunFailed("The model took back the text above. Send the message again.")
            if pieces:
                shown = True
                yield "".join(pieces)

    def _answer_steps(self, run_id: str) -> tuple[str, dict[str, bool]]:
        snapshot = self.studio.history.run(run_id).snapshot
        return snapshot, answer_steps(self.studio.programs.pinned(snapshot))
