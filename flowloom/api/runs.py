"""Runs: start, follow, answer and stop them."""

import asyncio
from base64 import b64decode
from collections.abc import AsyncGenerator
from typing import Annotated, Any

from fastapi import HTTPException, Query
from pydantic import BaseModel, ConfigDict, Field, JsonValue
from starlette.responses import Response

from builder.header import BadInput
from flowloom.api.gate import AnyKey
from flowloom.flows import Conflict
from flowloom.results import OPEN, OpenQuestion, RunResult, RunStatus
from flowloom.runner.options import RunOptions
from flowloom.server.downloads import stored_file
from flowloom.server.json_api import json_router
from flowloom.server.streams import EventStream, event
from flowloom.sharing.links import VISITOR_CHAT
from flowloom.studio import USER_ERRORS, Studio
from nodes_library import limits
from nodes_library.questions import Answer
from nodes_library.values import shorten
from storage.runs import StoredRun

router = json_router(prefix="/api", tags=["Runs"])

Limit = Annotated[int, Query(ge=1, le=1000, description="How many to list.")]

_EVENTS: dict[str, Any] = {"content": {"text/event-stream": {}}}
_OUTCOMES: dict[int | str, dict[str, Any]] = {
    200: {"description": "The result, or with `stream` the run's events.", **_EVENTS},
    202: {"description": "With `background`: the run as it stands.", "model": RunResult},
}


class Delivery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    stream: bool = Field(False, description="Answer with server-sent events. The last one holds the result.")
    background: bool = Field(False, description="Answer at once. Fetch the result from `/api/runs/{run_id}`.")

    def check(self) -> None:
        if self.stream and self.background:
            raise BadInput("Set `stream` or `background`, not both.")


class Attachment(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(description="With its ending, as in `report.pdf`.")
    data: str = Field(description="The content, in Base64.")

    def content(self) -> bytes:
        try:
            return b64decode(self.data.encode().translate(None, b" \r\n"), validate=True)
        except ValueError:
            raise BadInput(f"The content of the file '{shorten(self.name)}' is not valid Base64.") from None


class RunRequest(Delivery):
    model_config = ConfigDict(json_schema_extra={"examples": [{"input": "Hello"}]})

    input: str = Field(description="The message.")
    thread: str | None = Field(None, description="A chat's name. Runs with the same one share its memory.")
    inputs: dict[str, JsonValue] = Field({}, description="Values for the flow's inputs.")
    files: list[Attachment] = Field([], description="Documents and pictures that go with the message.")


class ResumeRequest(Delivery):
    model_config = ConfigDict(json_schema_extra={"examples": [{"approved": True}]})

    question: str | None = Field(None, description="An id from `waiting`. Needed when several are open.")
    approved: bool | None = Field(None, description="The verdict on an approval. False also declines a question.")
    value: JsonValue = Field(None, description="The reply to a question, or the edited value of an approval.")
    comment: str = ""


class RunSummary(BaseModel):
    run: str
    thread: str
    status: RunStatus
    started: float = Field(description="Seconds since 1970.")
    seconds: float
    input: str
    output: Any
    error: str | None

    @classmethod
    def of(cls, run: StoredRun) -> "RunSummary":
        return cls.model_validate({**vars(run), "run": run.id, "thread": run.chat, "input": run.message})


def check_size(message: str) -> None:
    if len(message.encode()) > limits.MESSAGE_BYTES:
        raise HTTPException(413, f"The message is past the limit of {limits.MESSAGE_BYTES // limits.MB} MB.")


async def attached(studio: Studio, files: list[Attachment]) -> list[dict[str, Any]]:
    def attach() -> list[dict[str, Any]]:
        studio.runs.check_room()
        uploads = [(file.content(), file.name) for file in files]
        if sum(len(content) for content, _ in uploads) > limits.UPLOAD_BYTES:
            raise HTTPException(413, f"The files are past the limit of {limits.UPLOAD_BYTES // limits.MB} MB.")
        return studio.services.files.attach(uploads)

    return await asyncio.to_thread(attach) if files else []


@router.post("/flows/{flow_id}/runs", response_model=RunResult, responses=_OUTCOMES)
async def run_flow(flow_id: str, body: RunRequest, caller: AnyKey) -> Response:
    """Runs the latest saved version. If the thread's last run has asked a question, the message is the reply."""
    caller.access.check(flow_id, body.thread)
    body.check()
    check_size(body.input)
    options = RunOptions(files=await attached(caller.studio, body.files))
    run_id = await caller.studio.runs.start(
        flow_id, body.input, thread=body.thread, inputs=body.inputs, options=options
    )
    return await _deliver(caller.studio, run_id, body)


@router.get("/flows/{flow_id}/runs")
def list_runs(flow_id: str, caller: AnyKey, limit: Limit = 50) -> list[RunSummary]:
    """Newest first."""
    out_of_reach = VISITOR_CHAT if caller.access.flow else ""
    latest = caller.studio.history.runs.latest(caller.flow(flow_id), most=limit, but=out_of_reach)
    return [RunSummary.of(run) for run in latest]


@router.get("/runs/{run_id}")
async def get_run(run_id: str, caller: AnyKey, wait: bool = False) -> RunResult:
    """With `wait`, it answers once the run has finished or come to wait for a person."""
    await caller.run(run_id)
    return await (caller.studio.runs.wait(run_id) if wait else _as_it_stands(caller.studio, run_id))


@router.get("/runs/{run_id}/events", response_class=Response, responses={200: _EVENTS})
async def follow_run(run_id: str, caller: AnyKey) -> Response:
    """The run's events from its start, until it has finished or come to wait for a person."""
    await caller.run(run_id)
    return EventStream(_events(caller.studio, run_id))


@router.get("/runs/{run_id}/files/{file_id}", response_class=Response, responses={200: {"content": {"*/*": {}}}})
async def download_file(run_id: str, file_id: str, caller: AnyKey) -> Response:
    """A file that was attached to the run, or that is in its result."""
    run, result = await caller.run(run_id), await _as_it_stands(caller.studio, run_id)
    within = [result.files, result.state, run.options.get("files"), [each.value for each in result.waiting]]
    return await asyncio.to_thread(stored_file, caller.studio, file_id, within)


@router.post("/runs/{run_id}/resume", response_model=RunResult, responses=_OUTCOMES)
async def resume_run(run_id: str, caller: AnyKey, body: ResumeRequest | None = None) -> Response:
    """Answers an approval or a question. With no answer, it goes on after a failure or a stop."""
    body, studio, run = body or ResumeRequest(), caller.studio, await caller.run(run_id)
    body.check()
    waiting = await studio.database.call(studio.history.questions, run_id) if run.status in OPEN else []
    if body.approved is not None or body.value is not None:
        answer = Answer(approved=body.approved is not False, value=body.value, comment=body.comment)
        await studio.runs.answer(run_id, body.question or _only(run, waiting), answer)
    elif waiting:
        raise BadInput(f"Step '{waiting[0].step}' waits for an answer. Send `approved`, or a reply as `value`.")
    elif run.status in ("done", "rejected"):
        raise Conflict(f"The run is {run.status}, so there is nothing to go on with.")
    else:
        await studio.runs.resume(run_id)
    return await _deliver(studio, run_id, body)


@router.post("/runs/{run_id}/stop")
async def stop_run(run_id: str, caller: AnyKey) -> RunResult:
    """Ends the calls in flight. The run can be resumed."""
    await caller.run(run_id)
    await caller.studio.runs.stop(run_id)
    return await caller.studio.runs.wait(run_id)


def _only(run: StoredRun, waiting: list[OpenQuestion]) -> str:
    if not waiting:
        raise Conflict(f"The run is {run.status} and has no open question.")
    if len(waiting) > 1:
        raise BadInput(
            f"The run has {len(waiting)} open questions. Set `question` to an id, such as '{waiting[0].id}'."
        )
    return waiting[0].id


async def _as_it_stands(studio: Studio, run_id: str) -> RunResult:
    return await asyncio.to_thread(studio.history.result, run_id)


async def _deliver(studio: Studio, run_id: str, how: Delivery) -> Response:
    if how.stream:
        return EventStream(_events(studio, run_id))
    result = await (_as_it_stands(studio, run_id) if how.background else studio.runs.wait(run_id))
    return Response(result.model_dump_json(), 202 if how.background else 200, media_type="application/json")


async def _events(studio: Studio, run_id: str) -> AsyncGenerator[str, None]:
    yield event({"type": "start", "run": run_id})
    try:
        async for events in studio.runs.watch(run_id):
            if told := "".join(event(each) for each in events if each["type"] != "end"):
                yield told
        yield event({"type": "end", "result": (await studio.runs.wait(run_id)).model_dump(mode="json")})
    except USER_ERRORS as error:
        yield event({"type": "error", "error": str(error)})
