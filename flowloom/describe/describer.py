"""Asks a model for a flow, checks it, and hands the problems back until it is sound."""

import asyncio
from dataclasses import dataclass

from builder.checks import Problem, shape_problems, with_lines
from builder.flow_file import UnreadableFlow, write_yaml
from builder.matching import Matching
from builder.tree import Document
from flowloom.describe import prompt
from flowloom.describe.hidden_keys import HiddenKeys
from flowloom.describe.hosts import Hosts
from flowloom.describe.proposal import Progress, Proposal
from flowloom.describe.reading import flow_text, read_answer, with_unknown_parts
from flowloom.editing import Editor
from flowloom.flows import UNTITLED
from flowloom.studio import Studio
from flowloom.versions import Versions
from nodes_library.errors import FlowloomError, StepError
from nodes_library.models.messages import Conversation, assistant, user
from nodes_library.models.reading import Reply
from nodes_library.plugins import node_types
from nodes_library.values import shorten

ANSWERS = 4
"""The first, and three repairs."""
LONGEST_REQUEST = 20_000
LONGEST_FLOW = 100_000
"""In characters of YAML. The model has to write all of it out again."""


@dataclass(frozen=True)
class _Try:
    document: Document | None
    """None if the answer could not be drawn as a flow."""
    faults: list[Problem]
    """The problems that the answer brought in, with their lines in it."""
    put_back: list[str]


class Describer:
    """Proposing saves nothing and runs nothing."""

    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        self._tasks: set[asyncio.Task[Proposal]] = set()

    async def propose(
        self,
        text: str,
        base: Document | None = None,
        *,
        connection: str | None = None,
        progress: Progress | None = None,
    ) -> Proposal:
        """A new flow, or `base` changed. If no answer is sound, the one with the fewest problems."""
        text, progress, services = text.strip(), progress or Progress(), self._studio.services
        await asyncio.to_thread(_refuse_unfit, text, base)
        hidden = await asyncio.to_thread(lambda: HiddenKeys(base or {}, self._studio.connections.known_keys()))
        shown = hidden.document if base else None
        asked, known = await asyncio.to_thread(self._opening, text, shown)
        try:
            model = await services.models.chat(await services.connection(connection))
        except StepError as error:
            if error.cure == "connect_model":
                raise StepError(f"The flow cannot be written yet. {error}", cure=error.cure) from None
            raise
        best, tokens = None, 0
        for answers in range(1, ANSWERS + 1):
            progress.restart_stream()
            try:
                reply = await model.complete(asked.messages(), {}, screen=progress, pausing=progress.say)
                answer = _content(reply, model.model_name)
            except StepError:
                if best is None:
                    raise
                break
            tokens += reply.input_tokens + reply.output_tokens
            tried = await asyncio.to_thread(self._check, flow_text(answer), text, shown, known)
            if tried.document and (best is None or len(tried.faults) <= len(best.faults)):
                best = tried
            if not tried.faults:
                break
            progress.say(f"Putting right what the check found (repair {answers} of {ANSWERS - 1})…")
            asked.current[1:] = [assistant(answer.strip() or "(nothing)"), user(prompt.repair(tried.faults))]
        if best is None or best.document is None:
            raise FlowloomError(
                f"'{model.model_name}' gave no usable flow in {ANSWERS} tries. Reword the request, or use a stronger "
                f'model. Its last answer began: "{shorten(answer, 160)}" {tried.faults[0]}'
            )
        document = hidden.put_back(best.document)
        problems = await asyncio.to_thread(self._studio.flows.problems, document)
        calls = await asyncio.to_thread(lambda: Hosts(self._studio).calls(document, base))
        return Proposal(base, document, problems, calls, best.put_back, model.model_name, answers, tokens)

    async def start(self, text: str, base: Document | None, progress: Progress) -> "asyncio.Task[Proposal]":
        """`propose` in the background, for a page that must stay free."""
        task = asyncio.create_task(self.propose(text, base, progress=progress))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def cancel(self, task: "asyncio.Task[Proposal]") -> None:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)

    def accept(self, editor: Editor, proposal: Proposal) -> str:
        """Save a new flow, or change the editor's as one edit that can be undone. Returns the flow's id.

        Changes made since the proposal was asked for stay. If they are to the same part, this raises `Conflict`.
        """
        if proposal.base is None:
            return self._studio.flows.create(proposal.document).id
        self._studio.part(Versions).replace(editor, proposal.document, "Before a described change", proposal.base)
        return editor.flow.id

    async def aclose(self) -> None:
        await asyncio.gather(*map(self.cancel, self._tasks))

    def _opening(self, text: str, base: Document | None) -> tuple[Conversation, list[Problem]]:
        studio = self._studio
        saved = {
            "Secrets, for `connection` in an http step": [
                f"{each.name}: for {each.base_url}" for each in studio.connections.saved("secret")
            ],
            "Saved flows, for a flow step": [each.name for each in studio.flows.search(most=30)],
        }
        known = studio.flows.problems(base) if base else []
        told = prompt.instructions(node_types().values(), studio.flows.tools, saved)
        return Conversation(told, [user(prompt.request(text, base, known))]), known

    def _check(self, written: str, text: str, base: Document | None, known: list[Problem]) -> _Try:
        try:
            document = read_answer(written)
        except UnreadableFlow as error:
            return _Try(None, [Problem(None, str(error))], [])
        if faults := list(shape_problems(document)):
            return _Try(None, with_lines(faults, written), [])
        document, put_back = with_unknown_parts(base, document, text) if base else (document, [])
        if faults := list(shape_problems(document)):
            return _Try(None, faults, [])
        document = {"flowloom": document["flowloom"], "name": (base or {}).get("name", UNTITLED), **document}
        renamed = Matching(base, document).renamed if base and known else {}
        old = {(renamed.get(problem.step or "", problem.step), problem.message) for problem in known}
        faults = [each for each in self._studio.flows.problems(document) if (each.step, each.message) not in old]
        if not document["steps"]:
            faults.append(Problem(None, "The flow has no steps."))
        return _Try(document, faults if put_back else with_lines(faults, written), put_back)


def _refuse_unfit(text: str, base: Document | None) -> None:
    if not text:
        raise FlowloomError("Say what the flow should do.")
    if len(text) > LONGEST_REQUEST:
        raise FlowloomError(f"A description can have at most {LONGEST_REQUEST:,} characters. Shorten it.")
    if base and len(write_yaml(base)) > LONGEST_FLOW:
        raise FlowloomError(
            f"A model can rewrite a flow of at most {LONGEST_FLOW:,} characters. Describe the new part as a flow "
            "of its own, and paste its steps in here."
        )


def _content(reply: Reply, model: str) -> str:
    if reply.declined or reply.finish == "content_filter":
        raise StepError(f"'{model}' declined to write this flow. Reword the request, or use another model.")
    if reply.finish == "length":
        # The start of a flow often reads as a whole one, with its last steps missing.
        raise StepError(f"The answer of '{model}' was cut off at its length limit. Ask for less, or use another model.")
    return str(reply.message["content"])
