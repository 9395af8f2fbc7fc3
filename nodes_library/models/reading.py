"""Puts a model's reply together from the events of Chat Completions or of the Responses API."""

from dataclasses import dataclass, field
from secrets import token_hex
from typing import Any

from nodes_library.models.failures import refusal_from
from nodes_library.models.messages import Message
from nodes_library.models.thinking import AnswerText, Screen
from nodes_library.values import as_text


@dataclass
class Reply:
    message: Message
    finish: str
    """`stop`, `length`, `content_filter` or another of the provider's reasons."""
    thought: bool
    declined: str
    input_tokens: int
    output_tokens: int


@dataclass
class _Call:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra: Any = None


class Reader:
    def __init__(self, screen: Screen | None) -> None:
        self.text = AnswerText(screen)
        self.finish = ""
        self.begun = False
        self._calls: list[_Call] = []
        self._by_index: dict[int | None, _Call] = {}
        self._texts: dict[str, list[str]] = {}
        self._private: dict[str, Any] = {}
        self._tokens = (0, 0)

    def read(self, event: dict[str, Any]) -> None:
        """Take one streamed event, or a whole reply. Raises `Refusal` for an error inside it."""
        kind = event.get("type") or ""
        if event.get("error") or "error" in (kind, event.get("object")):
            raise refusal_from(200, event)
        if kind == "response.output_text.delta":
            self.begun = True
            self.text.add(event["delta"])
        elif kind in ("response.completed", "response.incomplete", "response.failed"):
            self._response(event["response"])
        elif event.get("object") == "response":
            self._response(event)
        else:
            if usage := event.get("usage"):
                # Some providers repeat the running total on every piece, so the last one counts.
                self._tokens = (usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0)
            if choices := event.get("choices"):
                self._choice(choices[0])

    def reply(self, source: str) -> Reply:
        message: Message = {"role": "assistant", "content": self.text.finish()}
        private = self._private | {name: "".join(pieces) for name, pieces in self._texts.items()}
        declined = private.pop("refusal", "")
        if self._calls:
            message["tool_calls"] = [
                {
                    "id": call.id or f"call_{token_hex(8)}",
                    "type": "function",
                    "function": {"name": call.name, "arguments": "".join(call.arguments).strip() or "{}"},
                }
                for call in self._calls
            ]
            if any(call.extra for call in self._calls):
                private["call_extras"] = [call.extra for call in self._calls]
        if private:
            message["private"] = {"from": source, **private}
        return Reply(message, self.finish, self.text.thought, declined, *self._tokens)

    def _choice(self, choice: dict[str, Any]) -> None:
        self.begun = True
        if choice.get("error") or choice.get("finish_reason") == "error":
            raise refusal_from(200, choice)
        self.finish = choice.get("finish_reason") or self.finish
        delta = choice.get("delta") or choice.get("message") or {}
        if content := delta.get("content"):
            if isinstance(content, list):
                content = "".join(part["text"] for part in content if part.get("type") == "text")
            self.text.add(content)
        for name in ("reasoning_content", "reasoning", "refusal"):
            if delta.get(name):
                self._texts.setdefault(name, []).append(as_text(delta[name]))
        for name in ("extra_content", "encrypted_content"):
            if delta.get(name):
                self._private[name] = delta[name]
        for piece in delta.get("reasoning_details") or ():
            self._reasoning_detail(piece)
        for piece in delta.get("tool_calls") or ():
            self._call(piece)

    def _reasoning_detail(self, piece: dict[str, Any]) -> None:
        """A signature covers a whole block of reasoning, so the block's pieces must go back as one."""
        details = self._private.setdefault("reasoning_details", [])
        words = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(piece.get("type", ""))
        if words and details and all(details[-1].get(name) == piece.get(name) for name in ("type", "index")):
            joined = (details[-1].get(words) or "") + (piece.get(words) or "")
            details[-1] |= {name: value for name, value in piece.items() if value} | {words: joined}
        else:
            details.append(piece)

    def _call(self, piece: dict[str, Any]) -> None:
        function, index = piece.get("function") or {}, piece.get("index")
        call = self._by_index.get(index)
        # Gemini leaves the index out, or repeats it, so a name with another id starts another call.
        another = call and call.name and function.get("name")
        if call is None or (another and (piece["id"] != call.id if piece.get("id") else index is None)):
            call = self._by_index[index] = self._by_index[None] = _Call()
            self._calls.append(call)
        call.id = call.id or piece.get("id") or ""
        call.name = call.name or function.get("name") or ""
        call.extra = piece.get("extra_content") or call.extra
        call.arguments.append(as_text(function.get("arguments")))

    def _response(self, response: dict[str, Any]) -> None:
        if response.get("error"):
            raise refusal_from(200, response)
        for item in response.get("output") or ():
            if item["type"] == "function_call":
                self._calls.append(_Call(item["call_id"], item["name"], [item["arguments"]]))
            elif item["type"] == "reasoning":
                self._private.setdefault("reasoning_items", []).append(item)
            elif item["type"] == "message":
                for part in item["content"]:
                    if part["type"] == "refusal":
                        self._texts["refusal"] = [part["refusal"]]
                    elif not self.begun:
                        self.text.add(part["text"])
        reason = (response.get("incomplete_details") or {}).get("reason") or "stop"
        self.begun, self.finish = True, "length" if reason == "max_output_tokens" else reason
        usage = response.get("usage") or {}
        self._tokens = (usage.get("input_tokens") or 0, usage.get("output_tokens") or 0)
