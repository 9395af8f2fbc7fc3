"""The use cases of a run: start, wait, watch, answer, resume and stop. They all run on one event loop."""

import asyncio
import logging
import secrets
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from builder.engine.program import Outcome
from builder.engine.run import Run
from builder.engine.step_run import reason
from builder.header import BadInput
from builder.tree import Document
from flowloom.flows import Conflict
from flowloom.history import History
from flowloom.results import OPEN, RunResult, open_questions, question_id, result_of
from flowloom.runner import Overloaded
from flowloom.runner.events import Event, Narrator
from flowloom.runner.live import Live, StoredChat, as_row
from flowloom.runner.options import RunOptions
from flowloom.runner.owners import INTERRUPTED, Owners
from flowloom.services import AppServices
from nodes_library import limits
from nodes_library.journal import Entry
from nodes_library.questions import Answer
from nodes_library.values import shorten
from storage.database import StorageError
from storage.runs import StoredRun

_POLL_SECONDS = 0.1
_LONGEST_THREAD = 200
_PLAIN = RunOptions()


class Runs:
    def __init__(self, history: History, services: AppServices, owners: Owners) -> None:
        self.history, self.services, self.owners = history, services, owners
        self.store, self.programs = history.runs, history.programs
        self._call = self.store.database.call
        self.live: dict[str, Live] = {}
        """The runs that are going on in this process."""
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._last_in_chat: dict[tuple[str, str], asyncio.Task[None]] = {}
        self._closing = False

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
        if snapshot:
            program = await asyncio.to_thread(self.programs.compiled, snapshot)
        else:
            prepared = await self._call(self.programs.ready, flow) if document is None else None
            prepared = prepared or await asyncio.to_thread(self.programs.prepare, flow, document)
            flow, snapshot, program = prepared.flow, prepared.snapshot, prepared.program
        if thread and not options.parent and (asked := await self._call(self.asking, flow, thread)):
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
        if len(self.live) >= (most := self.services.config.max_runs):
            raise Overloaded(most)
        await asyncio.shield(self._begin(Live(run, program, self.store, seed), shorten(message) if thread else None))
        return run_id

    async def _begin(self, live: Live, chat_title: str | None) -> None:
        await self._call(self.store.add, live.run, chat_title, [as_row(entry) for entry in live.entries.values()])
        self._launch(live, retry_failed=True)

    def asking(self, flow: str, chat: str) -> tuple[str, str] | None:
        """The run and question that the chat's next message would answer. It blocks."""
        for run in self.store.latest(flow, chat, most=1):
            for question in self.history.questions(run.id) if run.status in OPEN else ():
                if question.kind == "ask":
                    return run.id, question.id
        return None

    async def wait(self, run_id: str) -> RunResult:
        """The run's result, once it has finished or come to wait for a person."""
        while True:
            if live := self.live.get(run_id):
                await asyncio.wait([self._tasks[run_id]])
                if live.run.status != "waiting":
                    return result_of(live.run, live.program, live)
            if (await self._call(self.history.run, run_id)).status != "running" and run_id not in self.live:
                return await asyncio.to_thread(self.history.result, run_id)
            if run_id not in self.live:
                await asyncio.sleep(_POLL_SECONDS)
                await self._call(self.owners.release_orphans)

    async def watch(self, run_id: str) -> AsyncIterator[list[Event]]:
        """The run's events from its start, in batches. The last one is `end`."""
        if live := self.live.get(run_id):
            async for batch in live.watch():
                yield batch
            return
        status = (await self.wait(run_id)).status
        yield [*await asyncio.to_thread(self._replay, run_id), {"type": "end", "status": status}]

    def _replay(self, run_id: str) -> list[Event]:
        program = self.programs.pinned(self.history.run(run_id).snapshot)
        return list(Narrator(program).replay(self.history.entries(run_id)))

    async def answer(self, run_id: str, question: str, answer: Answer) -> None:
        """Answer one question. If other branches are still running, the run takes it up when they come to rest."""
        _check_text(answer.model_dump_json(), "answer", limits.OUTPUT_BYTES)
        await self._call(self._record_answer, run_id, question, answer)
        await self._go_on(run_id, ("waiting",), retry_failed=False)

    def _record_answer(self, run_id: str, question: str, answer: Answer) -> None:
        run = self.history.run(run_id)
        if run.status not in OPEN:
            raise Conflict(f"The run is {run.status}, so it takes no answer.")
        entry = next((each for each in self.history.entries(run_id, "waiting") if question_id(each) == question), None)
        asked = open_questions([entry] if entry else [])
        if asked and asked[0].kind == "ask" and answer.approved and answer.value is None:
            raise BadInput(f"Step '{asked[0].step}' asked a question, so it needs a reply and not an approval.")
        if asked and asked[0].kind == "tool" and not isinstance(answer.value, dict | None):
            raise BadInput('A tool call\'s arguments must be an object, as in {"name": "value"}.')
        if not (entry and asked and self.store.answer(run_id, entry.key, entry.part, answer.model_dump())):
            raise Conflict(f"The run has no open question '{question}'. It may have been answered already.")

    async def resume(self, run_id: str) -> None:
        """Go on after a failure, a stop or a crash. Only what did not finish is done again."""
        await self._call(self.owners.release_orphans)
        await self._go_on(run_id, ("failed", "stopped", "waiting"), retry_failed=True)

    async def _go_on(self, run_id: str, statuses: tuple[str, ...], *, retry_failed: bool) -> None:
        async def claim() -> None:
            snapshot = (await self._call(self.history.run, run_id)).snapshot
            program = await asyncio.to_thread(self.programs.compiled, snapshot)
            if run := await self._call(self.store.claim, run_id, self.owners.me, statuses):
                entries = await self._call(self.history.entries, run_id)
                self._launch(Live(run, program, self.store, entries), retry_failed=retry_failed)

        await asyncio.shield(claim())

    async def stop(self, run_id: str) -> None:
        """End the run's calls in flight. It can be resumed."""
        while task := self._tasks.get(run_id):
            await asyncio.sleep(0)  # A task that is cancelled before its first step never runs its clean-up.
            if self.live.get(run_id) and self.live[run_id].run.status == "running":
                task.cancel()
            await asyncio.wait([task])
        await self._call(self.store.stop_waiting, run_id)

    async def delete_chat(self, flow: str, chat: str) -> None:
        for live in list(self.live.values()):
            if (live.run.flow, live.run.chat) == (flow, chat):
                await self.stop(live.run.id)
        await self._call(self.history.chats.delete, flow, chat)

    async def aclose(self) -> None:
        self._closing = True
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)
        self.owners.close()

    def _launch(self, live: Live, *, retry_failed: bool) -> None:
        run_id, chat = live.run.id, (live.run.flow, live.run.chat)
        task = asyncio.create_task(self._drive(live, self._last_in_chat.get(chat), retry_failed))
        self.live[run_id], self._tasks[run_id], self._last_in_chat[chat] = live, task, task

        def forget(_: object) -> None:
            if self._tasks.get(run_id) is task:
                del self.live[run_id], self._tasks[run_id]
            if self._last_in_chat.get(chat) is task:
                del self._last_in_chat[chat]

        task.add_done_callback(forget)

    async def _drive(self, live: Live, earlier: asyncio.Task[None] | None, retry_failed: bool) -> None:
        began = time.monotonic()
        try:
            if earlier:
                await asyncio.wait([earlier])
                began = time.monotonic()
            outcome = await self._execute(live, retry_failed)
        except asyncio.CancelledError:
            outcome = Outcome("failed", error=INTERRUPTED) if self._closing else Outcome("stopped")
        except StorageError as error:
            outcome = Outcome("failed", error=str(error))
        except Exception as error:
            logging.getLogger(__name__).exception("Run %s hit an unexpected error", live.run.id)
            outcome = Outcome("failed", error=reason(error))
        live.run = replace(live.run, seconds=live.run.seconds + time.monotonic() - began, **vars(outcome))
        try:
            await self._call(self.store.finish, live.run)
            # An answer is stored before its sender tries to claim the run, so one of the two always sees the other.
            if outcome.status == "waiting" and await self._answered_meanwhile(live):
                await self._go_on(live.run.id, ("waiting",), retry_failed=False)
        except StorageError as error:
            live.run = replace(live.run, status="failed", error=str(error))
        finally:
            live.announce({"type": "end", "status": live.run.status})

    async def _execute(self, live: Live, retry_failed: bool) -> Outcome:
        run, chats = live.run, self.history.chats
        fresh = run.chat == run.id and run.attempt == 1
        chat = StoredChat(chats, run, {} if fresh else await self._call(chats.values, run.flow, run.chat))
        options = RunOptions.model_validate(run.options)
        services = self.services.with_scratch_shop() if options.scratch_shop else self.services
        special = {name: getattr(options, name) for name in ("files", "pins", "only", "max_model_calls")}
        return await live.program.run(
            Run(services, chat, live, live.signal, retry_failed, **special), run.message, run.inputs
        )

    async def _answered_meanwhile(self, live: Live) -> bool:
        still_open = {question.id for question in await self._call(self.history.questions, live.run.id)}
        return any(question.id not in still_open for question in open_questions(live.entries.values()))


def _check_text(text: str, what: str, most_bytes: int) -> None:
    try:
        size = len(text.encode())
    except UnicodeEncodeError:
        raise BadInput(f"The {what} has characters that are not valid text. Send it as UTF-8.") from None
    if size > most_bytes:
        limit = f"{most_bytes // limits.MB} MB" if most_bytes >= limits.MB else f"{most_bytes} bytes"
        raise BadInput(f"The {what} is past the limit of {limit}. Make it shorter.")
