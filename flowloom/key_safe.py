"""Takes typed keys out of the copies of a flow that are stored, and keeps them beside it, encrypted.

A key is known only by signs, so what is taken for one may be any other value. That must not be lost.
"""

import json
from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import reduce
from operator import getitem
from typing import Any

from builder.keys import Cleaner, typed_keys
from builder.tree import Document, Path
from flowloom.vault import Vault

SEALED = "sealed by flowloom"
"""In a stored copy: the path and the real content of each value that had a key."""


def value_at(document: Any, path: Path) -> Any:
    return reduce(getitem, path, document)


class KeySafe:
    def __init__(self, vault: Vault, known_keys: Callable[[], Iterable[str]] = tuple) -> None:
        self._vault, self._known_keys = vault, known_keys

    def without_keys(self, document: Document) -> Document:
        return Cleaner(self._known_keys()).flow(document)

    def sealed(self, document: Document) -> Document:
        cleaned = self.without_keys(document)
        taken = {each.path: value_at(document, each.path) for each in typed_keys(document, cleaned)}
        return cleaned | {SEALED: self._vault.seal(json.dumps([*taken.items()]), SEALED)} if taken else cleaned

    def opened(self, stored: Document) -> Document:
        """Under another master key, it comes without its keys."""
        if SEALED not in stored:
            return stored
        document = deepcopy(stored)
        for path, value in json.loads(self._vault.open(document.pop(SEALED), SEALED) or "[]"):
            value_at(document, path[:-1])[path[-1]] = value
        return document

    def sealed_again(self, stored: Document, by: "KeySafe") -> Document:
        """For keys that have become known since, or for another master key. What this one cannot open stays."""
        locked = SEALED in stored and self._vault.open(stored[SEALED], SEALED) is None
        return stored if locked else by.sealed(self.opened(stored))
