"""How a step asks a model: for words or for fields, with its usage counted, its request traced, and a fallback."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from nodes_library.models.attachments import without_pictures
from nodes_library.models.failures import ModelError, Refused, Unusable
from nodes_library.models.fields import Fields, Misfit, NoJson, in_words, read_answer, schema_of
from nodes_library.models.memory import clip
from nodes_library.models.messages import Conversation, Message, assistant, user
from nodes_library.models.presets import Way
from nodes_library.models.reading import Reply
from nodes_library.models.thinking import Screen
from nodes_library.step import Step
from nodes_library.values import shorten

if TYPE_CHECKING:
    from nodes_library.models.chat_model import ChatModel

T = TypeVar("T")

ANSWERS = 3
"""How many answers a model may give before one has to fit the fields."""
_NO_PICTURES = re.compile(
    r"^(?=.*(image|vision|multi-?modal))(?=.*(support|unknown variant|not a multi))"
    r"|content\W.{0,30}be a (valid )?string",
    re.IGNORECASE | re.DOTALL,
)


@dataclass
class Asker:
    """Serves one step in one try. Once its first model has failed, it stays with the fallback."""

    choices: list[tuple[str | None, str | None]]
    """Pairs of a connection and a model: the step's own, then its fallback."""
    options: dict[str, Any] = field(default_factory=dict)
    _counted: bool = False

    async def reply(
        self,
        step: Step,
        conversation: Conversation,
        *,
        screen: Screen | None,
        tools: list[dict[str, Any]] | None = None,
        untraced: int | None = None,
    ) -> Message:
        """The assistant's message. With `untraced`, the trace has all but that many last messages already."""

        async def ask(model: "ChatModel") -> Message:
            reply = await self._send(step, model, conversation, {"tools": tools}, screen, untraced)
            message = reply.message
            if reply.finish == "length":
                if "tool_calls" in message or not message["content"].strip():
                    raise self._cut_off(model)
                step.detail["cut_off"] = True
            elif reply.thought and not message["content"] and "tool_calls" not in message:
                raise ModelError(f"'{model.model_name}' only thought and gave no answer. Try again.")
            return message

        return await self._with_fallback(step, ask, screen)

    async def fields(self, step: Step, conversation: Conversation, fields: Fields) -> dict[str, Any]:
        """An object with exactly these fields. Raises `Unusable` when the model's answers never fit."""
        return await self._with_fallback(step, lambda model: self._climb(step, model, conversation, fields), None)

    async def _with_fallback(self, step: Step, ask: Callable[["ChatModel"], Awaitable[T]], screen: Screen | None) -> T:
        earlier = ""
        while True:
            name, model = self.choices[0]
            connection = await step.services.connection(name)
            try:
                return await ask(await step.services.models.chat(connection, model))
            except ModelError as error:
                if len(self.choices) == 1:
                    if earlier:
                        message = f"{earlier} The fallback model failed too: {error}"
                        raise ModelError(message) from None
                    raise
                earlier = step.detail["first_model_failed"] = str(error)
                del self.choices[0]
                if screen:
                    screen.restart_stream()

    async def _climb(self, step: Step, model: "ChatModel", asked: Conversation, fields: Fields) -> dict[str, Any]:
        """Go down the ways of asking until one works, and remember it for this model."""
        ways, answers = list(model.habits.ways), 0
        correction: list[Message] = []
        while True:
            verb = "Call the tool `answer` with" if ways[0] == "tool" else "Answer with one JSON object that has"
            conversation = asked.told(f"{verb} these keys:\n{in_words(fields)}")
            conversation.current += correction
            try:
                reply = await self._send(step, model, conversation, _asking_by(ways[0], fields))
            except Refused as refused:
                if refused.kind != "request" or len(ways) == 1:
                    raise
                del ways[0]
                continue
            calls = reply.message.get("tool_calls")
            text = calls[0]["function"]["arguments"] if calls else reply.message["content"]
            if reply.finish == "length":
                raise self._cut_off(model)
            try:
                fitted = read_answer(text, fields)
            except Misfit as misfit:
                answers += 1
                if answers == ANSWERS:
                    raise Unusable(model.model_name, str(misfit), text) from None
                if isinstance(misfit, NoJson) and len(ways) > 1:
                    del ways[0]
                else:
                    again = f"That answer cannot be used: {misfit}. Answer again, with only the JSON object."
                    correction = [assistant(clip(text, 4000).strip() or "(nothing)"), user(again)]
            else:
                model.habits.ways = ways
                return fitted

    async def _send(
        self,
        step: Step,
        model: "ChatModel",
        conversation: Conversation,
        options: dict[str, Any],
        screen: Screen | None = None,
        untraced: int | None = None,
    ) -> Reply:
        def trace(body: dict[str, Any]) -> None:
            if untraced is not None:
                step.detail["earlier_messages"] = len(messages) - untraced
                body = model.request(messages[-untraced:], self.options)
            step.detail["request"] = without_pictures(body) if has_pictures else body

        # A request that was turned away and sent again in another form is still one call.
        if not self._counted:
            step.count_model_call()
            self._counted = True
        while True:
            messages = conversation.messages()
            has_pictures = any("pictures" in message for message in messages)
            try:
                reply = await model.complete(
                    messages, self.options | options, screen=screen, sending=trace, pausing=step.progress
                )
                break
            except Refused as refused:
                if (
                    has_pictures
                    and refused.kind in ("request", "address", "model")
                    and _NO_PICTURES.search(str(refused))
                ):
                    cure = "Choose a model with vision, or turn off 'See attached files' in this step."
                    raise ModelError(f"'{model.model_name}' cannot look at pictures. {cure}", final=True) from None
                if refused.kind != "context" or not conversation.forget_half():
                    raise
        self._counted = False
        step.count_tokens(reply.input_tokens, reply.output_tokens)
        if (
            cost := model.endpoint.connection.cost(model.model_name, reply.input_tokens, reply.output_tokens)
        ) is not None:
            step.detail["cost"] = step.detail.get("cost", 0) + cost
        if reply.declined or reply.finish == "content_filter":
            words = f" ({shorten(reply.declined, 200)})" if reply.declined else ""
            raise ModelError(
                f"'{model.model_name}' declined to answer. Reword the request, or choose another model.{words}",
                final=True,
            )
        return reply

    def _cut_off(self, model: "ChatModel") -> ModelError:
        cap = self.options.get("max_tokens")
        cure = f"Raise 'Longest answer' (max_tokens), now {cap}" if cap else "Set a high 'Longest answer' (max_tokens)"
        return ModelError(
            f"The answer of '{model.model_name}' was cut off at its length limit. {cure}, or ask for less.", final=True
        )


def _asking_by(way: Way, fields: Fields) -> dict[str, Any]:
    if way == "schema":
        schema = {"name": "answer", "strict": True, "schema": schema_of(fields)}
        return {"response_format": {"type": "json_schema", "json_schema": schema}}
    if way == "tool":
        function = {"name": "answer", "description": "Give your answer.", "parameters": schema_of(fields)}
        return {"tools": [{"type": "function", "function": function}], "tool_choice": "required"}
    return {"response_format": {"type": "json_object"}} if way == "json" else {}
