"""Cuts a message into the parts that may each ask for something different. Joined, they are the message again."""

import re
from itertools import pairwise
from math import ceil

MOST_PARTS = 24
SHORTEST = 3
"""In words. Anything shorter, like the end of "in black and white", stays with its neighbour."""
PASSAGE_CHARACTERS = 400

SENTENCE_END = r"[.!?;](?=\s)|[。！？；؟\n]"
JOINER = r"and|also|plus|but|then|et|aussi|mais|y|además|también|pero|und|außerdem|aber|и|также"
CHINESE_JOINER = "另外|还有就是|顺便|并且|而且|同时|以及|然后"
SENTENCE_BREAK = re.compile(SENTENCE_END)
CLAUSE_BREAK = re.compile(rf"{SENTENCE_END}|,(?=\s)|，|(?<=\s)(?=(?:{JOINER})\s)|(?={CHINESE_JOINER})", re.IGNORECASE)
LOOSE_START = re.compile(rf"\A(?:(?:{JOINER})\b[\s,]+|(?:{CHINESE_JOINER})，?\s*)+", re.IGNORECASE)
WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\u3040-\u9fff]+")


def clauses(text: str) -> list[str]:
    cuts = [0]
    for found in CLAUSE_BREAK.finditer(text):
        # A long text has its clauses grouped anyway, so none need be finer than this.
        if found.end() - cuts[-1] > len(text) // 500 and _long_enough(text[cuts[-1] : found.end()]):
            cuts.append(found.end())
    if len(cuts) > 1 and not _long_enough(text[cuts[-1] :]):
        cuts.pop()
    return _parts(text, cuts)


def passages(text: str) -> list[str]:
    """Runs of whole sentences, each short enough for a model to read."""
    cuts = [0]
    for found in SENTENCE_BREAK.finditer(text):
        if found.end() - cuts[-1] >= PASSAGE_CHARACTERS // 2 and len(text) > PASSAGE_CHARACTERS:
            cuts.append(found.end())
    return [part for part in _parts(text, cuts) if part]


def tidy(clause: str) -> str:
    """A clause as it would be written by itself."""
    return LOOSE_START.sub("", clause.strip()).rstrip(",，;； ") or clause


def _long_enough(clause: str) -> bool:
    return len(clause) > 200 or len(WORD.findall(tidy(clause))) >= SHORTEST


def _parts(text: str, cuts: list[int]) -> list[str]:
    """With too many cuts, the first and last parts stay as they are, for requests open or close a long text."""
    if len(cuts) > MOST_PARTS:
        ends = MOST_PARTS // 3
        middle = cuts[ends:-ends]
        cuts = cuts[:ends] + middle[:: ceil(len(middle) / ends)] + cuts[-ends:]
    return [text[start:end] for start, end in pairwise([*cuts, len(text)])]
