"""Flows: list, read, upload, save, download and delete them."""

from typing import Annotated, Any

from fastapi import Depends, HTTPException, Query, Request
from pydantic import BaseModel, ConfigDict, Field, JsonValue
from pydantic_core import to_json
from starlette.responses import Response

from builder.checks import shape_problems
from builder.flow_file import read_flow
from builder.header import Input
from builder.plan import Plan
from builder.problems import FlowProblems
from flowloom.api.gate import AnyKey, FullKey
from flowloom.api.runs import Limit
from flowloom.flows import FlowSummary, SavedFlow
from flowloom.server.downloads import flow_file
from flowloom.server.json_api import json_router
from flowloom.sharing.public import public_document
from flowloom.studio import Studio
from flowloom.transfer import bundle_text, read_upload
from nodes_library import limits

router = json_router(prefix="/api/flows", tags=["Flows"])

_FILE = {"application/yaml": {"schema": {"type": "object"}}}
_EXAMPLE: dict[str, Any] = {
    "flowloom": 1,
    "name": "Greeter",
    "steps": [{"id": "greet", "type": "template", "text": "Hi {{ input }}"}],
}
_UPLOAD = {
    "required": True,
    "content": {"application/json": {"schema": {"type": "object"}, "example": _EXAMPLE}, **_FILE},
}


class Flow(BaseModel):
    id: str
    name: str
    description: str
    revision: int = Field(description="Goes up with each save.")
    inputs: list[Input]
    problems: list[str] | None = Field(None, description="What keeps it from running. Only for a key to all flows.")
    document: dict[str, Any] | None = Field(None, description="The flow file's content. Only for a key to all flows.")


class SaveRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"document": _EXAMPLE, "revision": 1}]})

    document: dict[str, JsonValue]
    revision: int = Field(ge=1, lt=2**31, description="The one that was read. If it is no longer the latest: 409.")


class Preview(BaseModel):
    name: str
    hosts: list[str] = Field(description="The hosts that it calls.")
    missing: list[str] = Field(description="What must be set up before it can run.")
    changes: list[str] = Field(description="What is added beside it, and what it uses of yours.")
    problems: list[str]


async def _file(request: Request) -> bytes:
    if len(data := await request.body()) > limits.FLOW_FILE_BYTES:
        raise HTTPException(413, f"The flow file is past the limit of {limits.FLOW_FILE_BYTES // limits.MB} MB.")
    return data


FlowFile = Annotated[bytes, Depends(_file)]


def _described(studio: Studio, saved: SavedFlow, *, whole: bool = True) -> Flow:
    document = saved.document if whole else public_document(studio, saved.document)
    header = Plan({**document, "steps": []}).header
    flow = Flow(
        id=saved.id, name=saved.name, description=header.description, revision=saved.revision, inputs=header.inputs
    )
    if whole:
        flow.document, flow.problems = saved.document, list(map(str, studio.flows.problems(saved.document)))
    return flow


@router.get("")
def list_flows(
    caller: AnyKey, search: Annotated[str, Query(max_length=200)] = "", limit: Limit = 100
) -> list[FlowSummary]:
    """Last changed first."""
    found = caller.studio.flows.search(search, most=None if caller.access.flow else limit)
    return [each for each in found if caller.access.reaches(each.id)]


@router.post("", status_code=201, openapi_extra={"requestBody": _UPLOAD})
def upload_flow(studio: FullKey, data: FlowFile) -> Flow:
    """Saves a flow file, YAML or JSON, as a new flow, with the flows and tools that it includes. Nothing is run."""
    return _described(studio, read_upload(studio, data).save())


@router.post("/preview", openapi_extra={"requestBody": _UPLOAD})
def preview_flow(studio: FullKey, data: FlowFile) -> Preview:
    """What uploading a flow file would bring. Nothing is saved."""
    upload = read_upload(studio, data)
    return Preview.model_validate({**vars(upload), "problems": list(map(str, upload.problems))})


@router.get("/{flow_id}")
def get_flow(flow_id: str, caller: AnyKey) -> Flow:
    caller.access.check(flow_id)
    return _described(caller.studio, caller.studio.flows.resolve(flow_id), whole=not caller.access.flow)


@router.put("/{flow_id}")
def save_flow(flow_id: str, body: SaveRequest, studio: FullKey) -> Flow:
    document = read_flow(to_json(body.document))
    if problems := list(shape_problems(document)):
        raise FlowProblems(problems)
    return _described(studio, studio.flows.save(flow_id, document, body.revision))


@router.delete("/{flow_id}", status_code=204)
def delete_flow(flow_id: str, studio: FullKey) -> None:
    """Moves it to the bin. Its links do not work while it is there."""
    studio.flows.delete(studio.flows.get(flow_id).id)


@router.get("/{flow_id}/file", response_class=Response, responses={200: {"content": _FILE}})
def download_flow(flow_id: str, studio: FullKey) -> Response:
    """The flow file, with the flows and tool definitions that it needs, and no secret."""
    saved = studio.flows.resolve(flow_id)
    return flow_file(saved.name, bundle_text(studio, saved.document))
