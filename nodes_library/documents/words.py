"""The words that keyword search compares: English ones by their stems, and Chinese by characters and their pairs."""

from collections.abc import Iterator
from functools import lru_cache
from unicodedata import normalize
from zlib import crc32

import regex

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}"
_WORD = regex.compile(rf"([{_UNSPACED}][{_UNSPACED}\s]*)|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+", regex.V1)
_ACCENT = regex.compile(r"(?<=\p{Latin})\p{M}+")
_COMMON_ENGLISH = """
a about am an and any are as at be been but by can could did do does for from get had has have how i if in into is it
its many me much my of on or our s should so t tell than that the their them then there these they this to us was we
were what when where which who why will with would you your
"""
_COMMON = frozenset([*_COMMON_ENGLISH.split(), *"的了吗呢吧啊是在我你们请问么什怎这那和有个多少可以"])


def words(text: str) -> Iterator[int]:
    """Each word as a number."""
    plain = normalize("NFC", _ACCENT.sub("", normalize("NFKD", text))).casefold()
    for found in _WORD.finditer(plain):
        if found[1]:
            # A PDF breaks its lines in the middle of words.
            run = "".join(found[1].split())
            pairs = (run[at : at + 2] for at in range(len(run) - 1))
            yield from (_number(word) for word in (*run, *pairs) if not _COMMON.issuperset(word))
        elif found[0] not in _COMMON:
            yield _number(found[0])


@lru_cache(maxsize=100_000)
def _number(word: str) -> int:
    if word.isascii() and word.isalpha() and len(word) < 40:
        from snowballstemmer.english_stemmer import EnglishStemmer

        word = EnglishStemmer().stemWord(word)
    return crc32(word.encode())
