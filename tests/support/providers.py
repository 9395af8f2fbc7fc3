"""Stand-ins for each provider. Each wraps a script, refuses what that provider refuses, and streams in its manner.

    with ModelServer(provider("deepseek", script)) as server: ...

They follow the providers' documentation and public bug reports; none was recorded from the real service.
"""

import json
import re
from dataclasses import replace

from tests.support.model_server import Events, Failure, Reply, Request, as_reply, chunk, chunks, tool_calls, usage

SIGNATURE = "c2lnbmVk"
THOUGHT = "Let me see."


def provider(name, script):
    return lambda request: _PROVIDERS[name](request, lambda asked=request: as_reply(script(asked), asked))


def _format(request):
    return request.get("response_format", {}).get("type")


def _callers(request):
    """The assistant's messages that called tools."""
    return [message for message in request.messages if message.get("tool_calls")]


def _malformed(request):
    """What is refused everywhere."""
    roles = [message["role"] for message in request.messages]
    asked = [call["id"] for message in _callers(request) for call in message["tool_calls"]]
    if "system" in roles[1:]:
        return Failure(400, "System message must be at the beginning.")
    if roles[-1] not in ("user", "tool"):
        return Failure(400, "The conversation must end with a user message.")
    if asked != [message["tool_call_id"] for message in request.messages if message["role"] == "tool"]:
        return Failure(400, "An assistant message with 'tool_calls' must be followed by tool messages.")
    if not all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", name) for name in request.tools):
        return Failure(400, "Invalid 'tools[0].function.name': string does not match pattern.")
    if request.get("tools") == []:
        return Failure(400, "[] is too short - 'tools'")
    if any("private" in message for message in request.messages):
        return Failure(400, "Extra inputs are not permitted: private")
    if _format(request) == "json_object" and "json" not in request.text.lower():
        return Failure(400, "Prompt must contain the word 'json' in some form to use 'response_format'.")
    return None


def _strict(schema):
    if schema["type"] == "array":
        return _strict(schema["items"])
    if schema["type"] != "object":
        return True
    closed = schema.get("additionalProperties") is False and schema["required"] == list(schema["properties"])
    return closed and all(map(_strict, schema["properties"].values()))


def _reasoning_model(request):
    if "max_tokens" in request:
        words = (
            "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
        )
        return Failure(400, words, "unsupported_parameter")
    if "temperature" in request:
        words = (
            "Unsupported value: 'temperature' does not support 0.2 with this model. Only the default (1) is supported."
        )
        return Failure(400, words, "unsupported_value")
    if _format(request) == "json_schema" and not _strict(request.schema):
        return Failure(400, "Invalid schema for response_format 'answer'.")
    return None


def _openai(request, answer):
    if request.path.endswith("/responses"):
        return _responses(request, answer)
    if request.tools:
        return Failure(400, "Function tools are not supported for this model here. Please use /v1/responses instead.")
    return _malformed(request) or _reasoning_model(request) or answer()


def _responses(request, answer):
    if unknown := {"messages", "stream_options", "max_tokens", "response_format", "temperature"} & set(request):
        return Failure(400, f"Unsupported parameter: '{unknown.pop()}' is not supported with this model.")
    messages, thought = [], False
    for item in request["input"]:
        if item["type"] == "reasoning":
            thought = item.get("encrypted_content") == SIGNATURE
        elif item["type"] == "function_call":
            if not thought:
                return Failure(400, "A 'function_call' was provided without its required 'reasoning' item.")
            messages.append({"role": "assistant", "content": "", "tool_calls": [{"id": item["call_id"]}]})
        elif item["type"] == "function_call_output":
            messages.append({"role": "tool", "content": item["output"], "tool_call_id": item["call_id"]})
        else:
            content = item["content"]
            messages.append({**item, "content": content if isinstance(content, str) else content[0]["text"]})
    asked = Request({"messages": messages})
    if "tools" in request:
        asked["tools"] = [{"function": tool} for tool in request["tools"]]
    if shape := request.get("text", {}).get("format"):
        asked["response_format"] = {"type": shape["type"], "json_schema": shape}
    if failure := _malformed(asked):
        return failure
    reply = answer(asked)
    output = [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE}]
    output += [{"type": "function_call", "call_id": call["id"], **call["function"]} for call in tool_calls(reply)]
    events = [{"type": "response.created", "response": {"object": "response", "error": None}}]
    if reply.text:
        output.append({"type": "message", "content": [{"type": "output_text", "text": reply.text}]})
        events += [{"type": "response.output_text.delta", "delta": part} for part in (reply.text[:2], reply.text[2:])]
    response = {"object": "response", "error": None, "output": output, "usage": {"input_tokens": 5, "output_tokens": 2}}
    return Events([*events, {"type": "response.completed", "response": response}])


def _azure(request, answer):
    filters = {"id": "", "object": "", "choices": [], "prompt_filter_results": [{"prompt_index": 0}]}
    return _malformed(request) or _reasoning_model(request) or Events([filters, *chunks(answer(), request)])


def _deepseek(request, answer):
    if _format(request) == "json_schema":
        return Failure(400, "This response_format type is unavailable now")
    if request.get("tool_choice", "auto") != "auto":
        return Failure(400, "Thinking mode does not support this tool_choice")
    if any("reasoning_content" not in message for message in _callers(request)):
        return Failure(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")
    return _malformed(request) or replace(answer(), extra={"reasoning_content": THOUGHT})


def _ark(request, answer):
    if _format(request):
        return Failure(400, f"`response_format.type`: `{_format(request)}` is not supported by this model.")
    if any(message.get("content") is None for message in request.messages):
        return Failure(400, "The request failed because it is missing `messages.content` parameter.")
    return _malformed(request) or answer()


def _dashscope(request, answer):
    if _format(request) == "json_schema":
        return Failure(400, "InternalError.Algo.InvalidParameter: response_format json_schema is not supported.")
    if request.get("tool_choice", "auto") != "auto":
        return Failure(400, "The tool_choice parameter does not support being set to required in thinking mode")
    if failure := _malformed(request):
        return failure
    events = chunks(replace(answer(), extra={"reasoning_content": THOUGHT}), request)
    for piece in _call_pieces(events):
        piece.setdefault("id", "")
    return Events(events)


def _vllm(request, answer):
    spoken = [m["role"] for m in request.messages if m["role"] in ("user", "assistant") and not m.get("tool_calls")]
    if spoken != ["user", "assistant"] * (len(spoken) // 2) + ["user"]:
        return Failure(400, "Conversation roles must alternate user/assistant/user/assistant/...")
    for message in _callers(request):
        for call in message["tool_calls"]:
            json.loads(call["function"]["arguments"])
    return _malformed(request) or replace(answer(), extra={"reasoning": THOUGHT})


def _ollama(request, answer):
    if failure := _malformed(request):
        return failure
    if request.pop("tool_choice", None):
        return "I would rather not use a tool."
    reply = answer()
    if not reply.calls:
        return replace(reply, text=["<thi", f"nk>{THOUGHT}</th", "ink>\n\n", reply.text])
    whole = [chunk({"tool_calls": [{**call, "index": 0}]}) for call in tool_calls(reply)]
    return Events([*whole, {**chunk({}, "stop"), "usage": usage(reply)}, "[DONE]"])


def _llamacpp(request, answer):
    if isinstance(request.get("tool_choice"), dict):
        return Failure(400, "Invalid tool_choice")
    return _malformed(request) or answer()


def _lmstudio(request, answer):
    if _format(request) == "json_object":
        return Failure(400, "'response_format.type' must be 'json_schema' or 'text'")
    return _llamacpp(request, answer)


def _openrouter(request, answer):
    if _format(request):
        return Events(
            [{"error": {"code": 400, "message": "Provider returned error", "metadata": {"raw": "no schema"}}}]
        )
    if "tool_choice" in request:
        return Failure(404, "No endpoints found that support the provided 'tool_choice' value.")
    block = {"type": "reasoning.text", "index": 0}
    signed = [{**block, "text": THOUGHT, "signature": SIGNATURE}]
    if any(message.get("reasoning_details") != signed for message in _callers(request)):
        return Failure(400, "Invalid `signature` in `thinking` block")
    pieces = ({"text": THOUGHT[:4]}, {"text": THOUGHT[4:]}, {"signature": SIGNATURE})
    thinking = [chunk({"reasoning_details": [block | piece]}) for piece in pieces]
    return _malformed(request) or Events([*thinking, *chunks(answer(), request)])


def _anthropic(request, answer):
    if _format(request) == "json_object" or (_format(request) and not _strict(request.schema)):
        return Failure(400, "response_format.type: Input should be 'json_schema'")
    if "tool_choice" in request:
        return Failure(400, "tool_choice: forcing a tool is not supported for this model.")
    if "temperature" in request:
        return Failure(400, "`temperature` is deprecated for this model.")
    if _callers(request) and not request.tools:
        return Failure(400, "Requests with tool blocks must define `tools`.")
    return _malformed(request) or answer()


def _gemini(request, answer):
    for message in _callers(request):
        signature = message["tool_calls"][0].get("extra_content", {}).get("google", {}).get("thought_signature")
        if signature not in (SIGNATURE, "skip_thought_signature_validator"):
            return Failure(400, "Function call is missing a thought_signature in functionCall parts.")
    if failure := _malformed(request):
        return failure
    reply = answer()
    whole = tool_calls(reply)
    if whole:
        whole[0]["extra_content"] = {"google": {"thought_signature": SIGNATURE}}
    events = [chunk({"tool_calls": [call]}) for call in whole] + chunks(Reply(reply.text), Request({}))[:-1]
    return Events([*({**event, "usage": usage(reply)} for event in events), "[DONE]"])


def _call_pieces(events):
    deltas = (choice["delta"] for event in events[:-1] for choice in event["choices"])
    return [piece for delta in deltas for piece in delta.get("tool_calls", ())]


_PROVIDERS = {
    "openai": _openai,
    "azure": _azure,
    "deepseek": _deepseek,
    "ark": _ark,
    "dashscope": _dashscope,
    "vllm": _vllm,
    "ollama": _ollama,
    "llamacpp": _llamacpp,
    "lmstudio": _lmstudio,
    "openrouter": _openrouter,
    "anthropic": _anthropic,
    "gemini": _gemini,
}
