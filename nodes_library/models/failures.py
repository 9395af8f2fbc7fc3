"""Why a request to a model failed, and what a person can do about it."""

import re
from typing import Any, Literal

from nodes_library.errors import StepError
from nodes_library.values import as_text, shorten

Kind = Literal[
    "key", "balance", "forbidden", "model", "address", "context", "busy", "down", "unreachable", "slow", "request"
]

_CURES: dict[Kind, str] = {
    "key": "{host} did not accept the key of the connection '{name}'. Enter a valid key for that connection.",
    "balance": "The account at {host} has no credit left. Add credit there, or choose another connection.",
    "forbidden": "{host} does not let this key use '{model}'. Check the key's permissions, or choose another model.",
    "model": "{host} has no model called '{model}'. Correct the name in the step or in the connection '{name}'.",
    "address": "No chat model answers at {url}. Check the address of the connection '{name}'; most end in /v1.",
    "context": "The text is too long for '{model}'. Send it less, or choose a model that can read more.",
    "busy": "{host} is limiting how often '{model}' is called. Try again later, or run fewer steps at once.",
    "down": "{host} had a fault of its own. Try again later, or give the step a fallback model.",
    "unreachable": "Could not reach {host}. Check that it is running, and the address of the connection '{name}'.",
    "slow": "'{model}' at {host} took too long to answer. Try again, or choose a faster model.",
    "request": "{host} refused the request to '{model}'. Check the step's settings, or choose another model.",
}

_KEY = re.compile(r"(invalid|incorrect|valid|missing)\W+(x-)?api.?key|api.?key\W+(is )?(not valid|invalid)", re.I)
_BALANCE = re.compile(r"credit balance|insufficient.(balance|credits|funds)|arrearage|overdue", re.I)
_THROTTLE = re.compile(r"allocated quota|aliyun|alibabacloud", re.I)
_CONTEXT = re.compile(
    r"context.(length|window|size)|(prompt|input) is too long|range of input length|input tokens? (count|exceed)"
    r"|exceeds? max message tokens",
    re.I,
)
_MODEL = re.compile(
    r"(model|deployment).?not.?(found|exist)|\b(model|deployment)s?\b.{0,120}(not found|not exist)"
    r"|(unknown|invalid|not a valid|no such) model|^model: ",
    re.I,
)
_FEATURE = re.compile(r"tool|schema|response_format|grammar|parameters|responses", re.I)
_WAIT = re.compile(r"(?:try again|retry) (?:in|after) (\d+(?:\.\d+)?) ?(ms|s)", re.I)


class ModelError(StepError):
    """The model gave no usable answer, so a fallback model is worth a try."""


class Unusable(ModelError):
    """The model answered, but not in the form that was asked for."""

    def __init__(self, model: str, misfit: str, text: str) -> None:
        self.fault = f"{misfit}. It wrote {shorten(text, 120)!r}"
        cure = "Describe the fields more clearly, or choose a stronger model."
        super().__init__(f"'{model}' did not answer in the form asked for: {self.fault}. {cure}")


class Refusal(Exception):
    """A failed request, before it is retried, adapted or explained. `said` is the provider's own words."""

    def __init__(self, kind: Kind, said: str = "", wait: float | None = None) -> None:
        super().__init__(kind)
        self.kind = kind
        self.said = said
        self.wait = wait


class Refused(ModelError):
    """A refusal that stands, explained."""

    def __init__(self, refusal: Refusal, **place: str) -> None:
        message = _CURES[refusal.kind].format(**place)
        if refusal.wait:
            message += f" It asks for a pause of {refusal.wait:g} seconds."
        if refusal.said:
            message += f" ({refusal.said})"
        super().__init__(message, final=refusal.kind not in ("busy", "down", "unreachable", "slow"))
        self.kind = refusal.kind


def refusal_from(status: int, body: Any, wait: float | None = None, *, quota_passes: bool = False) -> Refusal:
    """Read an error body in any of the providers' shapes. Inside an HTTP 200, its own code is the status."""
    error = body[0] if isinstance(body, list) and body else body
    if isinstance(error, dict):
        error = error.get("error") or error
    if not isinstance(error, dict):
        error = {"message": error}
    said = as_text(error.get("message") or error.get("detail") or "")
    if isinstance(upstream := error.get("metadata"), dict) and upstream.get("raw"):
        said += f": {as_text(upstream['raw'])}"
    code = f"{error.get('code') or ''} {error.get('type') or ''}"
    if status == 200:
        number = re.match(r"[45]\d\d\b", code)
        status = int(number[0]) if number else 429 if "rate_limit" in code else 400 if "invalid" in code else 500
    if wait is None and (asked := _WAIT.search(said)):
        wait = float(asked[1]) / (1000 if asked[2].lower() == "ms" else 1)
    if "insufficient_quota" in code and not (quota_passes or _THROTTLE.search(said)):
        return Refusal("balance", said)
    return Refusal(_kind(status, said[:2000], code), said, wait)


def _kind(status: int, said: str, code: str) -> Kind:
    words = f"{said} {code}"
    if status == 401 or _KEY.search(words):
        return "key"
    if status == 402 or _BALANCE.search(words):
        return "balance"
    if status == 429:
        return "busy"
    if status == 413 or _CONTEXT.search(words):
        return "context"
    if _MODEL.search(words):
        return "model"
    if status == 403:
        return "forbidden"
    if status in (404, 405):
        return "request" if _FEATURE.search(said) else "address"
    if status >= 500 or status == 408:
        # llama.cpp reports what a chat template cannot do as a fault of the server.
        return "request" if re.search(r"not supported|unsupported|requires --", said, re.I) else "down"
    return "request"
