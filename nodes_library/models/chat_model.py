"""One chat model at one endpoint: builds its requests, adapts them to its refusals, and retries what may pass."""

import random
from asyncio import sleep
from collections.abc import Callable
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_openai.chat_models.base import BaseChatOpenAI
from pydantic import InstanceOf

from nodes_library.models.endpoint import Endpoint
from nodes_library.models.failures import Refusal
from nodes_library.models.habits import Habits
from nodes_library.models.messages import Message, arguments_of
from nodes_library.models.reading import Reader, Reply
from nodes_library.models.thinking import Screen

RETRIES = {"busy": 5, "down": 2}
FIRST_PAUSE = 0.5
LONGEST_PAUSE = 65

_SENT_BACK = ("reasoning_content", "reasoning", "reasoning_details", "extra_content", "encrypted_content")
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}
"""What Gemini documents for a tool call that another model made."""


class ChatModel(BaseChatOpenAI):
    """langchain-openai writes the request, for Chat Completions or the Responses API, and `complete` sends it.

    Replies are read as plain JSON, because the library's message objects drop reasoning and signatures. Its SDK
    clients are never made, so it holds no key, and nothing in the environment can add one.
    """

    endpoint: InstanceOf[Endpoint]
    habits: InstanceOf[Habits]

    @classmethod
    def at(cls, endpoint: Endpoint, model: str) -> "ChatModel":
        habits = Habits(list(endpoint.preset.ways))
        if endpoint.preset.cap == "max_completion_tokens":
            habits.known.add("max_completion_tokens")
        unused = {"api_key": "unused", "client": endpoint, "async_client": endpoint, "openai_proxy": None}
        given = {"model": model, "base_url": endpoint.url, "temperature": None, "output_version": None}
        return cls.model_validate({"endpoint": endpoint, "habits": habits, **given, **unused})

    @property
    def source(self) -> str:
        return f"{self.model_name} at {self.endpoint.host}"

    async def complete(
        self,
        messages: list[Message],
        options: dict[str, Any],
        *,
        screen: Screen | None = None,
        sending: Callable[[dict[str, Any]], None] = lambda body: None,
        pausing: Callable[[str], None] = lambda text: None,
        patient: bool = True,
    ) -> Reply:
        """The model's reply, or a `ModelError`. `options` are Chat Completions fields; None leaves one out."""
        tries = 0
        while True:
            applied = frozenset(self.habits.known)
            body = self.request(messages, options)
            sending(body)
            reader = Reader(screen)
            try:
                await self.endpoint.post("responses" if "input" in body else "chat/completions", body, reader)
                return reader.reply(self.source)
            except Refusal as refusal:
                reader.text.take_back()
                if refusal.kind == "request" and self.habits.learn(refusal.said, applied):
                    continue
                pause = FIRST_PAUSE * 2**tries * random.uniform(0.8, 1.2) if refusal.wait is None else refusal.wait
                if not patient or tries >= RETRIES.get(refusal.kind, 0) or pause > LONGEST_PAUSE:
                    raise self.endpoint.explain(refusal, self.model_name) from None
            tries += 1
            pausing(f"{self.endpoint.host} is busy. Trying again in {max(1, round(pause))} s.")
            await sleep(pause)

    def request(self, messages: list[Message], options: dict[str, Any]) -> dict[str, Any]:
        """The exact JSON body for these messages."""
        known = self.habits.known
        fields = {name: value for name, value in options.items() if value is not None}
        fields["stream"] = "no_stream" not in known
        if "no_temperature" in known:
            fields.pop("temperature", None)
        if "max_completion_tokens" in known and "max_tokens" in fields:
            fields["max_completion_tokens"] = fields.pop("max_tokens")
        if "no_system" in known and messages[0]["role"] == "system":
            system, first, *rest = messages
            messages = [{**first, "content": f"{system['content']}\n\n{first['content']}"}, *rest]
        if responses := self._use_responses_api(fields):
            fields |= {"store": False, "include": ["reasoning.encrypted_content"]}
        elif fields["stream"] and "no_stream_options" not in known:
            fields["stream_options"] = {"include_usage": True}
        body = self._get_request_payload([self._for_langchain(message, responses) for message in messages], **fields)
        for sent, message in zip(body.get("messages", ()), messages, strict=False):
            if message["role"] == "assistant":
                self._restore(sent, message)
        return body

    def _use_responses_api(self, payload: dict[str, Any]) -> bool:
        """A model's name says which API it needs only at OpenAI itself."""
        if "responses" in self.habits.known:
            return True
        return self.endpoint.preset.responses and super()._use_responses_api(payload)

    def _private(self, message: Message) -> dict[str, Any]:
        private: dict[str, Any] = message.get("private", {})
        return private if private.get("from") == self.source and "no_reasoning" not in self.habits.known else {}

    def _for_langchain(self, message: Message, responses: bool) -> BaseMessage:
        content = message["content"]
        if message["role"] == "tool":
            return ToolMessage(content, tool_call_id=message["tool_call_id"])
        if pictures := message.get("pictures"):
            content = [{"type": "text", "text": content}]
            content += [{"type": "image_url", "image_url": {"url": url}} for url in pictures]
        if message["role"] != "assistant":
            return SystemMessage(content) if message["role"] == "system" else HumanMessage(content)
        if responses:
            text = [{"type": "text", "text": content}] if content else []
            content = [*self._private(message).get("reasoning_items", ()), *text]
        # Servers parse earlier arguments again and refuse broken ones, so those go back empty.
        calls = [
            {"id": call["id"], "name": call["function"]["name"], "args": arguments_of(call) or {}}
            for call in message.get("tool_calls", ())
        ]
        return AIMessage(content, tool_calls=calls)

    def _restore(self, sent: Message, message: Message) -> None:
        """Put back what langchain-openai leaves out of an assistant's message."""
        private = self._private(message)
        sent["content"] = message["content"]
        if "needs_reasoning" in self.habits.known:
            sent["reasoning_content"] = ""
        sent |= {name: private[name] for name in _SENT_BACK if name in private}
        extras = private.get("call_extras") or ([_NO_SIGNATURE] if "needs_signature" in self.habits.known else [])
        for call, extra in zip(sent.get("tool_calls", ()), extras, strict=False):
            if extra:
                call["extra_content"] = extra
