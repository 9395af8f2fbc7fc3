"""OpenAI's chat protocol, with a flow's id as the model."""

import asyncio
import hashlib
import time
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, takewhile
from mimetypes import guess_extension
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue
from starlette.responses import JSONResponse, Response

from builder.header import BadInput
from flowloom.api.gate import AnyKey
from flowloom.api.runs import Attachment, attached, check_size
from flowloom.results import RunResult
from flowloom.server.doors import OPENAI
from flowloom.server.json_api import error_body, json_router
from flowloom.server.streams import EventStream, event
from flowloom.sharing.conversations import Conversation, Conversations, RunFailed
from flowloom.studio import USER_ERRORS, Studio
from nodes_library.models.memory import TURNS
from nodes_library.values import as_text, shorten

router = json_router(prefix="/v1", tags=["OpenAI-compatible"])


class Part(BaseModel):
    type: str
    text: str = ""
    image_url: dict[str, JsonValue] = Field({}, description="Its `url` must be a `data:` address.")
    file: dict[str, JsonValue] = Field({}, description="Its `filename`, and its `file_data` in Base64.")

    def attachment(self) -> Attachment:
        given = self.image_url.get("url") if self.type == "image_url" else self.file.get("file_data")
        if not isinstance(given, str) or not (self.type == "file" or given.startswith("data:")):
            raise BadInput(f"This '{shorten(self.type)}' cannot be read. Send text, or a picture or file in Base64.")
        head, _, data = given.rpartition(",")
        ending = guess_extension(head.removeprefix("data:").partition(";")[0]) or ""
        return Attachment(name=as_text(self.file.get("filename")) or f"attachment{ending}", data=data)


class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[Part] | None = None

    def text(self) -> str:
        if not isinstance(self.content, list):
            return self.content or ""
        return "\n".join(part.text for part in self.content if part.type == "text")

    def attachments(self) -> list[Attachment]:
        return [part.attachment() for part in self._not_text()]

    def file_marks(self) -> str:
        parts = self._not_text() if self.role == "user" else []
        return "".join(f" {hashlib.sha256(part.model_dump_json().encode()).hexdigest()}" for part in parts)

    def _not_text(self) -> list[Part]:
        return [part for part in self.content if part.type != "text"] if isinstance(self.content, list) else []


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class CompletionRequest(BaseModel):
    """Other fields, such as `temperature` and `tools`, are ignored: the flow's own settings hold."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"model": "FLOW_ID", "messages": [{"role": "user", "content": "Hello"}]}]}
    )

    model: str = Field(description="A flow's id.")
    messages: list[Message] = Field(min_length=1, max_length=10_000, description="System messages are ignored.")
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = None
    user: str | None = None
    inputs: dict[str, JsonValue] = Field({}, description="Values for the flow's inputs.")


class Model(BaseModel):
    id: str
    name: str
    object: Literal["model"] = "model"
    created: int = 0
    owned_by: str = "flowloom"


class Models(BaseModel):
    object: Literal["list"] = "list"
    data: list[Model]


@router.get("/models")
def list_models(caller: AnyKey) -> Models:
    """The saved flows that the key reaches."""
    flows = [each for each in caller.studio.flows.search() if caller.access.reaches(each.id)]
    return Models(data=[Model(id=each.id, name=each.name, created=int(each.updated)) for each in flows])


@router.get("/models/{flow_id}")
def get_model(flow_id: str, caller: AnyKey) -> Model:
    caller.access.check(flow_id)
    saved = caller.studio.flows.resolve(flow_id)
    return Model(id=saved.id, name=saved.name)


@router.post("/chat/completions", responses={200: {"content": {"text/event-stream": {}}}})
async def complete_chat(body: CompletionRequest, caller: AnyKey) -> Response:
    """Runs the latest saved version on the last message. Steps with `memory` see the messages before it."""
    caller.access.check(body.model)
    who, conversations = f"{caller.access.key} {body.user}", caller.studio.part(Conversations)
    unanswered = list(takewhile(lambda message: message.role != "assistant", reversed(body.messages)))[::-1]
    # People whose words are the same can still have attached different files.
    before, now = await asyncio.to_thread(_file_marks, body.messages, len(unanswered))
    conversation = _conversation(body, who + before)
    files = await attached(caller.studio, [file for message in unanswered for file in message.attachments()])
    run_id = await conversations.start(conversation, files)
    conversation = replace(conversation, caller=who + before + now)
    head = {"id": f"chatcmpl-{run_id}", "created": int(time.time()), "model": body.model}
    if body.stream:
        with_usage = bool(body.stream_options and body.stream_options.include_usage)
        return EventStream(_chunks(caller.studio, conversation, run_id, head, with_usage))
    text, result = await conversations.finish(conversation, run_id)
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    return JSONResponse({**head, "object": "chat.completion", "choices": [choice], "usage": _usage(result)})


def _file_marks(messages: list[Message], unanswered: int) -> tuple[str, str]:
    """Digests of what the answered messages have attached, and of what the others have."""
    marks = [message.file_marks() for message in messages]
    answered = len(marks) - unanswered
    return "".join(marks[:answered]), "".join(marks[answered:])


def _conversation(body: CompletionRequest, caller: str) -> Conversation:
    spoken = [message for message in body.messages if message.role in ("user", "assistant")]
    if not spoken or spoken[-1].role != "user":
        raise BadInput("The last message must be the user's.")
    # Several messages in a row from one side are one message.
    texts = ["\n\n".join(filter(None, map(Message.text, group))) for _, group in groupby(spoken, lambda m: m.role)]
    *earlier, message = texts if spoken[0].role == "user" else ["", *texts]
    for text in (*earlier[-2 * TURNS :], message):
        check_size(text)
    return Conversation(body.model, caller, body.inputs, list(zip(earlier[::2], earlier[1::2], strict=True)), message)


def _usage(result: RunResult) -> dict[str, int]:
    sent, received = result.usage.input_tokens, result.usage.output_tokens
    return {"prompt_tokens": sent, "completion_tokens": received, "total_tokens": sent + received}


async def _chunks(
    studio: Studio, conversation: Conversation, run_id: str, head: dict[str, Any], with_usage: bool
) -> AsyncGenerator[str, None]:
    head = {**head, "object": "chat.completion.chunk"}

    def chunk(finish: str | None = None, **delta: str) -> str:
        return event({**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})

    conversations, sent, at_rest = studio.part(Conversations), [], False
    try:
        yield chunk(role="assistant", content="")
        async for piece in conversations.writing(run_id):
            sent.append(piece)
            yield chunk(content=piece)
        at_rest = True
        text, result = await conversations.finish(conversation, run_id)
        if not text.startswith(written := "".join(sent)):
            raise RunFailed(f"The text above is not the flow's answer. It is: {text}")
        if rest := text.removeprefix(written):
            yield chunk(content=rest)
        yield chunk("stop") + (event({**head, "choices": [], "usage": _usage(result)}) if with_usage else "")
        yield "data: [DONE]\n\n"
    except USER_ERRORS as error:
        yield event(error_body(OPENAI, 424, str(error)))
    finally:
        if not at_rest:
            # Hanging up is a chat client's Stop button.
            with suppress(*USER_ERRORS):
                await asyncio.shield(studio.runs.stop(run_id))
