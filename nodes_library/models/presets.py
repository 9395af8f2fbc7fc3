"""The providers that Flowloom knows. A preset only saves requests: what it says is also learned from refusals."""

from dataclasses import dataclass
from typing import Literal

from nodes_library.connection import Connection

Way = Literal["schema", "tool", "json", "prompt"]
"""A way to ask for structured output: a strict schema, a required tool, JSON mode, or words alone."""

WAYS: tuple[Way, ...] = ("schema", "tool", "json", "prompt")


@dataclass(frozen=True)
class Preset:
    title: str
    base_url: str
    needs_key: bool = True
    hint: str = ""
    """What to tell a person who fills in the connection form."""
    sign: str = ""
    """The host, or `:port`, by which a base URL gives this provider away."""
    ways: tuple[Way, ...] = WAYS
    cap: str = "max_tokens"
    responses: bool = False
    """Some of its models answer only through the Responses API."""
    lists_models: bool = True
    quota_passes: bool = False
    """Its `insufficient_quota` is a throttle, not an empty account."""


OTHER = Preset("Other OpenAI-compatible server", "", needs_key=False, hint="The address usually ends in /v1.")

PRESETS: dict[str, Preset] = {
    "openai": Preset(
        "OpenAI", "https://api.openai.com/v1", sign="api.openai.com", cap="max_completion_tokens", responses=True
    ),
    "anthropic": Preset(
        "Anthropic", "https://api.anthropic.com/v1/", sign="api.anthropic.com", ways=("schema", "tool", "prompt")
    ),
    "gemini": Preset(
        "Google Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai/",
        sign="generativelanguage.googleapis.com",
    ),
    "deepseek": Preset("DeepSeek", "https://api.deepseek.com", sign="api.deepseek.com", ways=("json", "prompt")),
    "openrouter": Preset("OpenRouter", "https://openrouter.ai/api/v1", sign="openrouter.ai"),
    "azure": Preset(
        "Azure OpenAI",
        "https://RESOURCE.openai.azure.com/openai/v1/",
        hint="Put your resource's name in place of RESOURCE. The model is the name of your deployment.",
        sign="openai.azure.com",
        cap="max_completion_tokens",
        lists_models=False,
    ),
    "dashscope": Preset(
        "Alibaba Cloud Model Studio (Qwen)",
        "https://dashscope.aliyuncs.com/compatible-mode/v1",
        sign="aliyuncs.com",
        ways=("schema", "json", "prompt"),
        quota_passes=True,
    ),
    "ark": Preset(
        "Volcengine Ark (Doubao)",
        "https://ark.cn-beijing.volces.com/api/v3",
        hint="A coding plan has its own address, ending in /api/coding/v3, and its own model names.",
        sign="volces.com",
    ),
    "ollama": Preset(
        "Ollama",
        "http://localhost:11434/v1",
        needs_key=False,
        hint="Ollama reads only about 4,000 tokens unless you raise its context length.",
        sign=":11434",
        ways=("schema", "json", "prompt"),
    ),
    "lmstudio": Preset(
        "LM Studio", "http://localhost:1234/v1", needs_key=False, sign=":1234", ways=("schema", "tool", "prompt")
    ),
    "vllm": Preset("vLLM", "http://localhost:8000/v1", needs_key=False),
    "llamacpp": Preset(
        "llama.cpp", "", needs_key=False, hint="The address that llama-server prints, such as http://localhost:8080/v1."
    ),
}


def preset_for(connection: Connection) -> Preset:
    """The preset that a connection names, else the one that its address gives away, else `OTHER`."""
    if named := PRESETS.get((connection.preset or "").strip().lower()):
        return named
    place = "." + connection.base_url.strip().lower().partition("://")[2].partition("/")[0]
    for preset in PRESETS.values():
        if preset.sign and place.endswith(preset.sign if preset.sign.startswith(":") else "." + preset.sign):
            return preset
    return OTHER
