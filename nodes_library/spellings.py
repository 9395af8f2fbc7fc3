"""The ways in which a key may turn up in text, and what is shown in its place."""

import json
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

MASK = "[secret]"
SHORTEST_MASKED = 4


def spellings_of(keys: Iterable[str]) -> list[str]:
    """Each key as it is, and as it is spelled for a URL or for JSON. Longest first."""
    spellings = set()
    for whole in map(str.strip, keys):
        for key in (whole, whole.rpartition(" ")[2]):
            if len(key) >= SHORTEST_MASKED:
                escaped = json.dumps(key)[1:-1]
                spellings |= {key, quote(key), quote_plus(key), escaped, escaped.replace("/", "\\/")}
    return sorted(spellings, key=len, reverse=True)
