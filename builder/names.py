"""Which words can be a step's id."""

import regex

from nodes_library.templates import KEYWORDS

FLOW_NAMES = ("input", "inputs", "constants", "chat", "previous", "transcript")
FILES = "files"
"""The message's attachments. It is not reserved: a step of that name hides them."""
ITEM_NAMES = ("item", "index")
ROUND_NAMES = ("round", "rounds")
RESERVED = frozenset({*FLOW_NAMES, *ITEM_NAMES, *ROUND_NAMES, *KEYWORDS, "forloop", "__start__", "__end__"})

_ID = regex.compile(r"[\p{L}_][\p{L}\p{M}\p{Nd}_]*")
_LONGEST = 100


def id_problem(text: str) -> str | None:
    """Why this cannot be a step's id, with the cure; None if it can."""
    if not _ID.fullmatch(text):
        return f"'{text}' cannot be a name. Use letters, digits and _, and do not start with a digit."
    if text in RESERVED or (text.startswith("__") and text.endswith("__")):
        return f"'{text}' already has a meaning in templates. Choose another name, such as '{text.strip('_')}_1'."
    if len(text) > _LONGEST:
        return f"A name can have at most {_LONGEST} characters. Choose a shorter one."
    return None
