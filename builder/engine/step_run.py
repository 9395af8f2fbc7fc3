"""The `Step` that the engine hands to a node."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from typing import Any, TypeVar, cast

from builder.engine.run import SUBFLOW, Frame, InnerChat
from builder.engine.scope import Scope
from builder.header import BadInput
from builder.outline import Place
from nodes_library import templates
from nodes_library.errors import FlowloomError, StepError, Unanswered
from nodes_library.halts import Ended, Failed, Halt, Rejected, Waiting
from nodes_library.journal import Entry
from nodes_library.questions import Answer, Question
from nodes_library.step import Step
from nodes_library.values import check_output

T = TypeVar("T")

ACTING = "acting"
"""The detail of an entry whose outside work has begun and has no known outcome. It names the question to ask then."""
_IN_DOUBT = "This step was cut off while {what}, so it is not known whether that went through. Please check there."


class StepRun:
    def __init__(self, frame: Frame, place: Place, previous: Any, part: str = "") -> None:
        self.frame, self.place, self.previous = frame, place, previous
        self.id, self.services, self.chat = place.id, frame.run.services, frame.chat
        self.files = frame.run.files
        self.names = Scope(frame, place, previous)
        self._for_templates = Scope(frame, place, previous, skipped="")
        self.entry = Entry(frame.key(place), place.id, part, started=time.time())
        self.detail = self.entry.detail
        if earlier := frame.run.journal.get(self.entry.key, part):
            if ACTING in earlier.detail:
                self.detail[ACTING] = earlier.detail[ACTING]
            # An earlier try was paid for too.
            self.entry.model_calls = earlier.model_calls
            self.count_tokens(earlier.input_tokens, earlier.output_tokens)
            if "cost" in earlier.detail:
                self.detail["cost"] = earlier.detail["cost"]

    def fill(self, value: Any) -> Any:
        return templates.fill(value, self._for_templates)

    def text(self, template: str) -> str:
        return templates.render(template, self._for_templates)

    async def record(self, work: Callable[[Any], Awaitable[T]]) -> T:
        """Do the work as this entry, and have the journal keep how it went."""
        journal = self.frame.run.journal
        journal.add(self.entry)
        try:
            with self._outcome():
                output = self.entry.output = await work(self)
            return output
        finally:
            self.entry.seconds = time.time() - self.entry.started
            await journal.save(self.entry)

    @contextmanager
    def _outcome(self) -> Iterator[None]:
        entry = self.entry
        try:
            yield
            entry.status = "done"
            entry.detail.pop(ACTING, None)
        except Ended as ended:
            entry.status, entry.output, entry.detail["ended"] = "done", ended.output, True
            raise
        except Waiting:
            entry.status = "waiting"
            raise
        except Rejected as rejected:
            entry.status, entry.detail["error"] = "rejected", str(rejected)
            self.frame.run.rejection = str(rejected)
            raise
        except asyncio.CancelledError:
            entry.status = "stopped"
            raise
        except Exception as error:
            # Any other halt comes from outside the flow, as when the journal cannot be written.
            entry.status = "stopped" if isinstance(error, Halt) and not isinstance(error, Failed) else "failed"
            if entry.status == "failed":
                entry.detail["error"] = reason(error)
            if isinstance(error, Failed):
                entry.detail.update(error=error.reason, culprit=error.step, cure=error.cure)
            raise

    def _part(self, name: str) -> str:
        return f"{self.entry.part}/{name}" if self.entry.part else name

    async def once(self, part: str, work: Callable[[Step], Awaitable[T]]) -> T:
        kept = self.frame.run.journal.get(self.entry.key, self._part(part))
        if kept and kept.status == "done":
            output: T = kept.output
            return output

        async def checked(step: Step) -> T:
            return cast(T, check_output(await work(step)))

        return await StepRun(self.frame, self.place, self.previous, self._part(part)).record(checked)

    async def act(self, what: str, work: Callable[[], Awaitable[Any]]) -> Any:
        if getattr(self.frame.program.plan.nodes[self.place], "safe_to_repeat", False):
            return await work()
        if doubt := self.detail.get(ACTING):
            answer = await self.ask(doubt, Question(kind="cut_off", message=_IN_DOUBT.format(what=what)))
            if not answer.approved:
                raise Rejected(
                    f"Step '{self.id}' was not repeated" + (f": {answer.comment}" if answer.comment else ".")
                )
            if answer.value is not None:
                return answer.value
        journal = self.frame.run.journal
        # An answer covers one more try, so each try that is cut off gets a question of its own.
        names = (f"again {number}" for number in count(1))
        self.detail[ACTING] = next(name for name in names if not journal.get(self.entry.key, self._part(name)))
        try:
            await journal.mark(self.entry)
        except BaseException:
            del self.detail[ACTING]
            raise
        try:
            return await work()
        except StepError as error:
            if not isinstance(error, Unanswered):
                del self.detail[ACTING]
            raise

    async def ask(self, part: str, question: Question) -> Answer:
        journal = self.frame.run.journal
        entry = journal.get(self.entry.key, self._part(part))
        if entry and entry.status == "done":
            return Answer.model_validate(entry.output)
        if not entry or entry.status != "waiting":
            detail = {"question": question.model_dump()}
            entry = Entry(self.entry.key, self.id, self._part(part), "waiting", detail=detail, started=time.time())
            journal.add(entry)
            await journal.save(entry)
        raise Waiting

    async def run_flow(self, reference: str, message: Any, inputs: Mapping[str, Any]) -> Any:
        program = self.frame.program.included(reference)
        try:
            values = program.plan.header.read_inputs(inputs)
        except BadInput as error:
            raise StepError(str(error), final=True) from None
        base = f"{self.entry.key}{SUBFLOW}{self.entry.part}/"
        chat = InnerChat(self.chat, self.id + SUBFLOW)
        try:
            return await program.answer(Frame(self.frame.run, program, message, values, chat, base))
        except Failed as failed:
            where = f"in the flow '{program.plan.header.name}', step '{failed.step}': {failed.reason}"
            raise StepError(where, cure=failed.cure) from None

    def count_model_call(self) -> None:
        run = self.frame.run
        if run.max_model_calls is not None and run.model_calls >= run.max_model_calls:
            cure = "Raise `max_model_calls` in the flow's settings if it really needs more."
            raise StepError(f"The run reached its limit of {run.max_model_calls:,} model calls. {cure}", final=True)
        run.model_calls += 1
        self.entry.model_calls += 1

    def count_tokens(self, sent: int, received: int) -> None:
        self.entry.input_tokens += sent
        self.entry.output_tokens += received

    def stream(self, text: str) -> None:
        self.frame.run.signal(self.entry, "token", text)

    def restart_stream(self) -> None:
        self.frame.run.signal(self.entry, "restart", "")

    def progress(self, text: str) -> None:
        self.frame.run.signal(self.entry, "progress", text)


def reason(error: Exception) -> str:
    """Why a step failed, for a person to read."""
    if isinstance(error, FlowloomError):
        return str(error)
    return f"It hit an unexpected error ({type(error).__name__}: {error}). Please report this."
