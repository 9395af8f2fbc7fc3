"""Takes a canvas's numbered gestures, each exactly once and in order, and writes the receipt for them."""

import secrets
from collections.abc import Callable
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from flowloom.canvas.gestures import Gesture
from flowloom.studio import USER_ERRORS

Handler = Callable[[Gesture, str | None], str | None]
"""Takes a gesture and what was copied last, and returns what it copied, if anything."""


@cache
def _gestures() -> TypeAdapter[Gesture]:
    return TypeAdapter(Gesture)


class Inbox:
    def __init__(self) -> None:
        # Streamlit sends a page's last parcel again to a restarted server. It names the old inbox, and is ignored.
        self._name = secrets.token_hex(8)
        self._sender = ""
        self._handled = 0
        self._refusal: dict[str, Any] | None = None
        self._copied: dict[str, Any] | None = None
        self._clipboard: str | None = None

    def take(self, parcel: Any, handle: Handler) -> bool:
        """Handle the gestures not seen before. True if there were any."""
        if not isinstance(parcel, dict) or parcel.get("inbox") != self._name:
            return False
        if parcel["sender"] != self._sender:
            self._sender, self._handled = parcel["sender"], 0
        fresh = [dict(gesture) for gesture in parcel["gestures"] if gesture["number"] > self._handled]
        if fresh and fresh[0]["number"] == parcel["gestures"][0]["number"]:
            self._refusal = self._copied = None  # The page has had the receipt for all earlier gestures.
        for gesture in fresh:
            self._handled = number = gesture.pop("number")
            try:
                if copied := handle(_gestures().validate_python(gesture), self._clipboard):
                    self._clipboard, self._copied = copied, {"number": number, "text": copied}
            except USER_ERRORS as error:
                self._refusal = {"number": number, "text": str(error)}
            except ValidationError:
                self._refusal = {"number": number, "text": "This page is out of date. Reload it, and try again."}
        return bool(fresh)

    def receipt(self) -> dict[str, Any]:
        return {
            "inbox": self._name,
            "sender": self._sender,
            "handled": self._handled,
            "refusal": self._refusal,
            "copied": self._copied,
        }
