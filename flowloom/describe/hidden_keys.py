"""Keeps keys that were typed into a flow from the model, and puts them back into what it proposes."""

import re
from collections.abc import Iterable
from typing import Any

from builder.keys import REMOVED, Cleaner, typed_keys
from builder.tree import Document
from nodes_library.templates import map_texts


class HiddenKeys:
    def __init__(self, document: Document, stored: Iterable[str]) -> None:
        self._keys: dict[str, str] = {}
        self.document: Document = self._numbered(document, Cleaner(stored).flow(document))
        """The flow with a numbered stand-in for each key."""

    def put_back(self, proposed: Document) -> Document:
        def reveal(text: str) -> str:
            return re.sub(rf"{REMOVED}_\d+_", lambda found: self._keys.get(found[0], found[0]), text)

        revealed: Document = map_texts(proposed, reveal)
        return revealed

    def _numbered(self, whole: Any, cleaned: Any) -> Any:
        if isinstance(whole, dict):
            return {key: self._numbered(value, cleaned[key]) for key, value in whole.items()}
        if isinstance(whole, list):
            return [self._numbered(*pair) for pair in zip(whole, cleaned, strict=True)]
        if whole == cleaned:
            return whole
        text, *pieces = cleaned.split(REMOVED)
        for typed, piece in zip(typed_keys(whole, cleaned), pieces, strict=True):
            self._keys[stand_in := f"{REMOVED}_{len(self._keys) + 1}_"] = typed.key
            text += stand_in + piece
        return text
