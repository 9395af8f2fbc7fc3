"""A flow as a LangGraph graph with plain input and output.

The flow's own graphs run inside the node `flow`, without a checkpointer. What a checkpointer stores is their journal,
which rides in the state: after a question or a failure, the flow runs again and skips whatever is done.
"""

import asyncio
import json
import sys
import weakref
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context
from dataclasses import asdict
from typing import Annotated, Any
from uuid import uuid4

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage
from langchain_core.runnables import RunnableLambda
from langchain_core.runnables.config import var_child_runnable_config
from langgraph.channels import EphemeralValue, UntrackedValue
from langgraph.config import get_stream_writer
from langgraph.graph import END, START, StateGraph, add_messages
from langgraph.types import Checkpointer
from typing_extensions import TypedDict

from builder.engine.program import Program
from builder.engine.run import Run
from builder.graphs import Graph
from builder.header import BadInput
from builder.standalone import loop, questions
from builder.standalone.conversation import Conversation
from nodes_library import limits
from nodes_library.errors import FlowloomError
from nodes_library.journal import Entry, Journal
from nodes_library.questions import Answer
from nodes_library.services import Services
from nodes_library.values import as_text

Update = dict[str, Any]

_USAGE = ("model_calls", "input_tokens", "output_tokens")
_ANY_NUMBER_OF_STEPS = 10**9
"""Every repeat has a cap of its own."""


class FlowFailed(FlowloomError):
    """A step failed. With a checkpointer, `invoke(None, config)` goes on from the last finished step."""


class Input(TypedDict, total=False):
    input: Annotated[str, EphemeralValue]
    inputs: Annotated[dict[str, Any], EphemeralValue]
    messages: Annotated[list[AnyMessage], add_messages]


class Output(TypedDict, total=False):
    output: Any
    state: dict[str, Any]
    status: str
    error: str | None
    usage: dict[str, int]
    replies: list[str]
    files: list[dict[str, Any]]
    messages: Annotated[list[AnyMessage], add_messages]


class State(Input, Output, total=False):
    run: str
    """The unfinished run, as JSON: its message, inputs and journal."""
    memory: str
    just_failed: Annotated[bool, UntrackedValue]
    """Never checkpointed, so it is gone when the caller asks to go on."""


def as_graph(
    program: Program,
    services: Services,
    checkpointer: Checkpointer = None,
    aclose: Callable[[], Coroutine[Any, Any, None]] | None = None,
) -> Graph:
    """`aclose` is awaited when the graph is dropped, or the process ends."""
    runner = _Runner(program, services)
    if aclose:
        weakref.finalize(runner, loop.close_with, aclose)
    graph = StateGraph(State, input_schema=Input, output_schema=Output)
    graph.add_node("begin", runner.begin)
    graph.add_node("flow", RunnableLambda(runner.run, runner.run_async, name="flow"))
    graph.add_node("ask", _ask)
    graph.add_node("retry", _retry)
    graph.add_edge(START, "begin")
    for name in ("begin", "ask", "retry"):
        graph.add_edge(name, "flow")
    graph.add_conditional_edges("flow", _status, {"waiting": "ask", "failed": "retry", "done": END, "rejected": END})
    return graph.compile(checkpointer, name=program.plan.header.name)


def _status(state: State) -> str:
    return state["status"]


def _ask(state: State) -> Update:
    run, journal = _unpacked(state)
    questions.ask(questions.open_questions(journal)[0])
    return {"run": _packed(run | {"retry_failed": False}, journal)}


def _retry(state: State) -> Update:
    if state.get("just_failed"):
        raise FlowFailed(state["error"])
    run, journal = _unpacked(state)
    return {"run": _packed(run | {"retry_failed": True}, journal)}


def _packed(run: dict[str, Any], journal: Journal) -> str:
    return json.dumps(run | {"journal": [asdict(entry) for entry in journal.entries.values()]})


def _unpacked(state: State) -> tuple[dict[str, Any], Journal]:
    run = json.loads(state.get("run") or "{}")
    return run, Journal(Entry(**entry) for entry in run.pop("journal", ()))


class _Told(Journal):
    """Writes what happens to the `custom` stream."""

    def __init__(self, entries: Iterable[Entry], write: Callable[[Update], None]) -> None:
        super().__init__(entries)
        self.write = write

    def add(self, entry: Entry) -> None:
        super().add(entry)
        if not entry.part:
            self._tell("step", entry, status=entry.status)

    async def save(self, entry: Entry) -> None:
        if "said" in entry.detail:
            self._tell("reply", entry, text=entry.detail["said"])
        if not entry.part:
            self._tell("step", entry, status=entry.status, output=entry.output)

    def signal(self, entry: Entry, kind: str, text: str) -> None:
        self._tell(kind, entry, text=text)

    def _tell(self, kind: str, entry: Entry, **more: Any) -> None:
        self.write({"type": kind, "step": entry.step, "key": entry.key, **more})


class _Runner:
    def __init__(self, program: Program, services: Services) -> None:
        self.program, self.services = program, services

    def begin(self, state: State) -> Update:
        message, last = state.get("input"), state.get("messages", [])[-1:]
        if message is None and not (last and isinstance(last[0], HumanMessage)):
            raise BadInput('Give the flow {"input": "your message"}, or `messages` that end with one from the user.')
        update: Update = {"status": "running", "output": None, "error": None}
        if message is None:
            message = str(last[0].text)
        else:
            update["messages"] = [HumanMessage(as_text(message))]
        if len(as_text(message).encode(errors="replace")) > limits.MESSAGE_BYTES:
            raise BadInput(f"The message is past the limit of {limits.MESSAGE_BYTES // limits.MB} MB. Make it shorter.")
        run, journal = _unpacked(state)
        for entry in questions.open_questions(journal):
            # As in a chat: when the flow has asked the user something, the next message is the reply.
            if entry.detail["question"]["kind"] == "ask":
                questions.settle(entry, Answer(value=message))
                return update | {"run": _packed(run | {"retry_failed": False}, journal)}
        inputs = self.program.plan.header.read_inputs(state.get("inputs") or {})
        return update | {"run": _packed({"message": message, "inputs": inputs, "retry_failed": True}, Journal())}

    def run(self, state: State) -> Update:
        running = self._start(state)
        try:
            return running.result()
        finally:
            running.cancel()

    async def run_async(self, state: State) -> Update:
        return await asyncio.wrap_future(self._start(state))

    def _start(self, state: State) -> Future[Update]:
        caller, write = copy_context(), get_stream_writer()
        return loop.submit(self._run(state, lambda event: caller.copy().run(write, event)))

    async def _run(self, state: State, write: Callable[[Update], None]) -> Update:
        var_child_runnable_config.set({"recursion_limit": _ANY_NUMBER_OF_STEPS})
        run, earlier = _unpacked(state)
        journal = _Told(earlier.entries.values(), write)
        chat = Conversation(state.get("messages", []), json.loads(state.get("memory") or "{}"))
        going = Run(self.services, chat, journal, journal.signal, run["retry_failed"])
        outcome = await self.program.run(going, run["message"], run["inputs"])
        entries = journal.entries.values()
        update = {
            "status": outcome.status,
            "output": outcome.output,
            "error": outcome.error,
            "state": self.program.state(journal),
            "usage": {name: sum(getattr(entry, name) for entry in entries) for name in _USAGE},
            "replies": [entry.detail["said"] for entry in entries if "said" in entry.detail],
            "files": await self._files(outcome.output, list(entries)),
            "run": _packed(run, journal) if outcome.status in ("waiting", "failed") else "",
            "just_failed": outcome.status == "failed",
        }
        if outcome.status == "done":
            update["messages"] = [answer := AIMessage(as_text(outcome.output), id=str(uuid4()))]
            chat.note_calls(answer, entries)
        return update | {"memory": json.dumps(chat.memory)}

    async def _files(self, output: Any, entries: list[Entry]) -> list[dict[str, Any]]:
        """The files that the run gives its user, each with its `content`."""
        # Only a flow that has used a shelf comes with the modules for files.
        if "nodes_library.documents.files" not in sys.modules:
            return []
        from nodes_library.documents.answers import files_given

        def read(file_id: str) -> dict[str, Any]:
            shelf = self.services.files
            return shelf.get(file_id).descriptor() | {"content": shelf.content(file_id)}

        files = []
        for file in files_given(output, entries):
            # A model or a server can write something that only looks like a file.
            with suppress(FlowloomError):
                files.append(await asyncio.to_thread(read, file["file"]))
        return files
