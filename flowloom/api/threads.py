"""Threads: a flow's chats."""

import asyncio
from typing import Any

from pydantic import BaseModel, Field

from flowloom.api.gate import AnyKey
from flowloom.api.runs import Limit, RunSummary
from flowloom.flows import NotFound
from flowloom.server.json_api import json_router

router = json_router(prefix="/api/flows/{flow_id}/threads", tags=["Threads"])


class ThreadSummary(BaseModel):
    thread: str
    title: str
    updated: float = Field(description="Seconds since 1970.")


class Thread(BaseModel):
    thread: str
    runs: list[RunSummary] = Field(description="The last ones, oldest first.")
    values: dict[str, Any] = Field(description="What `set` steps have kept.")


@router.get("")
def list_threads(flow_id: str, caller: AnyKey, limit: Limit = 50) -> list[ThreadSummary]:
    """Last used first."""
    flow = caller.flow(flow_id)
    return [
        ThreadSummary(thread=chat.name, title=chat.title, updated=chat.updated)
        for chat in caller.studio.history.chats.latest(flow, limit)
        if caller.access.reaches(flow, chat.name)
    ]


@router.get("/{thread:path}")
def get_thread(flow_id: str, thread: str, caller: AnyKey, limit: Limit = 50) -> Thread:
    flow, history = caller.flow(flow_id, thread), caller.studio.history
    if not (runs := history.runs.latest(flow, thread, most=limit)):
        raise NotFound("The flow has no thread of this name.")
    summaries = [RunSummary.of(run) for run in reversed(runs)]
    return Thread(thread=thread, runs=summaries, values=history.chats.values(flow, thread))


@router.delete("/{thread:path}", status_code=204)
async def delete_thread(flow_id: str, thread: str, caller: AnyKey) -> None:
    """Stops its runs, and removes them with its memory for good."""
    await caller.studio.runs.delete_chat(await asyncio.to_thread(caller.flow, flow_id, thread), thread)
