"""Keeps the keys that were typed into a flow out of what its runs tell about themselves."""

import re
from collections.abc import Callable
from typing import TypeVar

from builder.keys import keys_in
from builder.tree import Document
from nodes_library.spellings import MASK, spellings_of
from nodes_library.templates import map_texts

T = TypeVar("T")


class Masking:
    def __init__(self, *documents: Document) -> None:
        spellings = spellings_of(keys_in(*documents))
        self._keys = re.compile("|".join(map(re.escape, spellings))) if spellings else None

    def __bool__(self) -> bool:
        return self._keys is not None

    def hide(self, value: T, stand_in: Callable[[str], str] = lambda _: MASK) -> T:
        """A JSON value with something else in the place of each key."""
        if not (keys := self._keys):
            return value
        hidden: T = map_texts(value, lambda text: keys.sub(lambda found: stand_in(found[0]), text))
        return hidden
