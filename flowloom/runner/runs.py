"""The use cases of a run: start, wait, watch, answer, resume and stop. They all run on one event loop."""

import asyncio
import logging
import secrets
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from sqlalchemy.exc import IntegrityError

from builder.bundle import services_for
from builder.engine.program import Outcome, Program
from builder.engine.run import Run
from builder.header import BadInput
from builder.tree import Document
from flowloom.debugging.forks import as_fork
from flowloom.flows import Conflict
from flowloom.history import History
from flowloom.results import OPEN, RunResult, open_questions, question_id, result_of
from flowloom.runner import Overloaded
from flowloom.runner.driver import STOPPED, Driver
from flowloom.runner.events import Event, Narrator
from flowloom.runner.live import Live, StoredChat, as_row
from flowloom.runner.options import RunOptions
from flowloom.runner.owners import Owners
from flowloom.runner.showing import Picture
from flowloom.services import AppServices
from nodes_library import limits
from nodes_library.journal import Entry
from nodes_library.questions import Answer
from nodes_library.values import shorten
from storage.database import StorageError
from storage.runs import QUEUE, StoredRun

if TYPE_CHECKING:
    from flowloom.queue.follower import Follower

_POLL_SECONDS = 0.1
_LONGEST_THREAD = 200
_PLAIN = RunOptions()


class Runs:
    def __init__(
        self, history: History, services: AppServices, owners: Owners, follower: "Follower | None" = None
    ) -> None:
        """With a `follower`, workers do the runs."""
        self.history, self.services, self.owners, self._follower = history, services, owners, follower
        self.store, self.programs = history.runs, history.programs
        self._call = self.store.database.call
        self.driver = Driver(self.store, owners, self._execute)
        self.live = self.driver.live
        """The runs that are going on in this process."""
        self._starting = 0

    async def start(
        self,
        flow: str,
        message: str,
        *,
        document: Document | None = None,
        snapshot: str | None = None,
        thread: str | None = None,
        inputs: Mapping[str, Any] | None = None,
        options: RunOptions = _PLAIN,
        seed: Sequence[Entry] = (),
    ) -> str:
        """Send a message to a saved or gallery flow, and return the run's id.

        `document` or a pinned `snapshot` runs in place of the latest version. `seed` is work that counts as done.
        If the thread's last run has asked the user something, the message is the reply, and that run goes on.
        """
        _check_text(message, "message", limits.MESSAGE_BYTES)
        _check_text(thread or "", "thread name", _LONGEST_THREAD)
        self._refuse_past_limit(len(self.live) + self._starting)
        self._starting += 1
        try:
            if snapshot:
                program = await asyncio.to_thread(self.programs.compiled, snapshot)
            else:
                prepared = await self._call(self.programs.ready, flow) if document is None else None
                prepared = prepared or await asyncio.to_thread(self.programs.prepare, flow, document)
                flow, snapshot, program = prepared.flow, prepared.snapshot, prepared.program
            if thread and not options.parent and (asked := await self._call(self.asking, flow, thread)):
                if options.files:
                    raise BadInput("The flow waits for a reply, which cannot have files. Reply in words first.")
                await self.answer(*asked, Answer(value=message))
                return asked[0]
            values = program.plan.header.read_inputs(inputs or {})
            _check_text("".join(map(str, values.values())), "inputs", limits.MESSAGE_BYTES)
            # The time comes first, so that new rows go to the end of the indexes.
            run_id = f"{time.time_ns() // 10**6:011x}{secrets.token_hex(11)}"
            run = StoredRun(
                id=run_id,
                flow=flow,
                chat=thread or run_id,
                snapshot=snapshot,
                status="running",
                attempt=1,
                owner=self.owners.me,
                started=time.time(),
                seconds=0,
                message=message,
                inputs=values,
                options=options.model_dump(exclude_defaults=True),
            )
            title = shorten(message) if thread and options.origin != "link" else None
            await asyncio.shield(self._begin(run, program, title, seed))
            return run_id
        finally:
            self._starting -= 1

    async def _begin(self, run: StoredRun, program: Program, chat_title: str | None, seed: Sequence[Entry]) -> None:
        await self._call(self._add, run, program, chat_title, [as_row(entry) for entry in seed])
        if run.owner != QUEUE:
            self.driver.launch(Live(run, program, self.store, seed), retry_failed=True)

    def _add(self, run: StoredRun, program: Program, chat_title: str | None, seed: list[dict[str, Any]]) -> None:
        if run.owner == QUEUE:
            self.check_room()
        try:
            self.store.add(run, chat_title, seed)
        except IntegrityError:
            # The snapshot was ready in memory, but a clean-up or a restore has taken it from the database.
            self.store.pin(run.snapshot, program.plan.document, dict(program.flows))
            self.store.add(run, chat_title, seed)

    def check_room(self) -> None:
        """Raises `Overloaded` if a new message would be refused now. It blocks."""
        self._refuse_past_limit(len(self.store.running(QUEUE) if self._follower else self.live))

    def _refuse_past_limit(self, unfinished: int) -> None:
        if unfinished >= (most := self.services.config.max_runs):
            raise Overloaded(most)

    def asking(self, flow: str, chat: str) -> tuple[str, str] | None:
        """The run and question that the chat's next message would answer. It blocks."""
        for run in self.store.latest(flow, chat, most=1):
            for question in self.history.questions(run.id) if run.status in OPEN else ():
                if question.kind == "ask":
                    return run.id, question.id
        return None

    def picture(self, run_id: str) -> Picture:
        """What a run has to show right now, wherever it is going on. It blocks, and is for the page's threads."""
        if live := self.live.get(run_id):
            return live.picture()
        run = self.store.get(run_id)
        if run and run.status == "running":
            if run.owner == QUEUE and self._follower:
                return self._follower.picture(run)
            with suppress(StorageError):
                self.owners.release_orphans()
        return Picture(self.history.entries(run_id))

    async def wait(self, run_id: str) -> RunResult:
        """The run's result, once it has finished or come to wait for a person."""
        while True:
            if (live := self.live.get(run_id)) and await self.driver.rested(run_id):
                return result_of(live.run, live.program, live)
            run = await self._call(self.history.run, run_id)
            if run_id in self.live:
                continue
            if run.status != "running":
                if (result := await asyncio.to_thread(self.history.result, run_id)).status != "running":
                    return result
            elif run.owner == QUEUE and self._follower:
                await self._follower.rested(run)
            else:
                await asyncio.sleep(_POLL_SECONDS)
                await self._call(self.owners.release_orphans)

    async def watch(self, run_id: str) -> AsyncIterator[list[Event]]:
        """The run's events from its start, in batches. The last one is `end`."""
        if live := self.live.get(run_id):
            batches = live.watch()
        elif self._follower and (run := await self._call(self.history.run, run_id)).status == "running":
            batches = self._follower.watch(run) if run.owner == QUEUE else self._afterwards(run_id)
        else:
            batches = self._afterwards(run_id)
        async for batch in batches:
            yield batch

    async def _afterwards(self, run_id: str) -> AsyncIterator[list[Event]]:
        status = (await self.wait(run_id)).status
        yield [*await asyncio.to_thread(self._replay, run_id), {"type": "end", "status": status}]

    def _replay(self, run_id: str) -> list[Event]:
        program = self.programs.pinned(self.history.run(run_id).snapshot)
        return list(Narrator(program).replay(self.history.entries(run_id)))

    async def answer(self, run_id: str, question: str, answer: Answer) -> None:
        """Answer one question. If other branches are still running, the run takes it up when they come to rest."""
        _check_text(answer.model_dump_json(), "answer", limits.OUTPUT_BYTES)
        await self._go_on(run_id, lambda: self._record_answer(run_id, question, answer), retry_failed=False)

    def _record_answer(self, run_id: str, question: str, answer: Answer) -> StoredRun | None:
        run = self.history.run(run_id)
        if run.status not in OPEN:
            raise Conflict(f"The run is {run.status}, so it takes no answer.")
        entry = next((each for each in self.history.entries(run_id, "waiting") if question_id(each) == question), None)
        asked = open_questions([entry] if entry else [])
        if asked and asked[0].kind == "ask" and answer.approved and answer.value is None:
            raise BadInput(f"Step '{asked[0].step}' asked a question, so it needs a reply and not an approval.")
        if asked and asked[0].kind == "tool" and not isinstance(answer.value, dict | None):
            raise BadInput('A tool call\'s arguments must be an object, as in {"name": "value"}.')
        taken = (
            entry and asked and self.store.answer(run_id, entry.key, entry.part, answer.model_dump(), self.owners.me)
        )
        if not taken:
            raise Conflict(f"The run has no open question '{question}'. It may have been answered already.")
        return taken if isinstance(taken, StoredRun) else None

    async def resume(self, run_id: str) -> None:
        """Go on after a failure, a stop or a crash. Only what did not finish is done again."""
        await self.driver.save_the_unsaved()
        await self._call(self.owners.release_orphans)
        await self._go_on(run_id, lambda: self.store.claim(run_id, self.owners.me), retry_failed=True)

    async def recover(self) -> None:
        """Set the runs going again whose processes ended under them."""
        await self._call(self.owners.presence.renew)
        await self._call(self.owners.release_orphans)
        for run_id, attempt in await self._call(self.store.interrupted):
            run = await self._call(self.history.run, run_id)
            try:
                # Nothing is left to take a test's verdict.
                if run.options.get("origin") != "test":
                    await self._go_on(run_id, partial(self.owners.take_over, run_id, attempt), retry_failed=False)
                    continue
            except StorageError:
                raise
            except Exception:
                logging.getLogger(__name__).exception("Run %s cannot go on", run_id)
            await self._call(self.store.stop, run_id)

    async def _go_on(self, run_id: str, claim: Callable[[], StoredRun | None], *, retry_failed: bool) -> None:
        async def go_on() -> None:
            snapshot = (await self._call(self.history.run, run_id)).snapshot
            program = await asyncio.to_thread(self.programs.compiled, snapshot)
            if (run := await self._call(claim)) and run.owner != QUEUE:
                try:
                    entries = await self._call(self.history.entries, run_id)
                except StorageError as error:
                    self.driver.fail_later(Live(run, program, self.store), error)
                    raise
                self.driver.launch(Live(run, program, self.store, entries), retry_failed=retry_failed)

        await asyncio.shield(go_on())

    async def stop(self, run_id: str) -> None:
        """End the run's calls in flight, wherever it is going on. It can be resumed."""
        await self.driver.cut(run_id, STOPPED)
        await self._call(self.store.stop, run_id)

    async def delete_chat(self, flow: str, chat: str) -> None:
        for live in list(self.live.values()):
            if (live.run.flow, live.run.chat) == (flow, chat):
                await self.stop(live.run.id)
        await self._call(self.history.chats.delete, flow, chat)

    async def aclose(self) -> None:
        await self.driver.aclose()
        if self._follower:
            await self._follower.aclose()
        self.owners.close()

    async def _execute(self, live: Live, retry_failed: bool) -> Outcome:
        run, chats = live.run, self.history.chats
        fresh = run.chat == run.id and run.attempt == 1 and not live.entries
        chat = StoredChat(chats, run, {} if fresh else await self._call(chats.values, run.flow, run.chat))
        options = RunOptions.model_validate(run.options)
        services = self.services.with_shop(live.shop) if live.shop else self.services
        special = {name: getattr(options, name) for name in ("files", "pins", "only", "max_model_calls")}
        async with services_for(live.program.plan.document, services) as services:
            going = Run(services, chat, live, live.signal, retry_failed, **special)
            if options.fork:
                going = await asyncio.to_thread(as_fork, self.history, run, going)
            return await live.program.run(going, run.message, run.inputs)


def _check_text(text: str, what: str, most_bytes: int) -> None:
    try:
        size = len(text.encode())
    except UnicodeEncodeError:
        raise BadInput(f"The {what} has characters that are not valid text. Send it as UTF-8.") from None
    if size > most_bytes:
        limit = f"{most_bytes // limits.MB} MB" if most_bytes >= limits.MB else f"{most_bytes} bytes"
        raise BadInput(f"The {what} is past the limit of {limit}. Make it shorter.")
