"""Ranks the passages of a collection by their words (BM25) and by their meaning together."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, islice
from math import log1p
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nodes_library.documents.passages import Passage, split
from nodes_library.documents.words import words
from nodes_library.meaning.language import is_english
from nodes_library.meaning.service import Model

Vectors = NDArray[np.float32]

_POSTING = np.dtype([("word", "<u4"), ("passage", "<u4"), ("count", "<u2")])
_SATURATION, _LENGTH_MATTERS = 1.2, 0.75
_WORDS_WEIGHT = 0.35
"""What having all of the question's words adds to a likeness of meaning, which is at most 1."""
_CODE = re.compile(r"(?<![a-z0-9])(?:[a-z]+[0-9][a-z0-9]*|[0-9]{5,}[a-z0-9]*|(?<=[a-z]-)[0-9]+)", re.IGNORECASE)
"""A part number, an error code or the like. The meaning models can hardly tell one from the next."""
_CODE_WEIGHT = 1.5
_LEAST_LIKENESS = 0.15
"""Below this, a passage that shares no word with the question is left out."""
_MOST_WORDS = 200


def reads_as_english(text: str) -> bool:
    """Needs no model, so it takes any unknown word in Latin letters for English."""
    return is_english(text[:1_000], lambda _: 1) is not False


@dataclass(eq=False)
class Document:
    key: str
    name: str
    english: bool
    passages: list[Passage]
    words: bytes
    """How often each word is in each passage."""
    vectors: dict[Model, Vectors] = field(default_factory=dict)

    @classmethod
    def of(cls, key: str, name: str, media_type: str, pages: list[str]) -> Self:
        passages = split(pages, media_type)
        counts = (Counter(words(f"{name.rpartition('.')[0]}\n{each.for_search()}")) for each in passages)
        postings = ((word, at, count) for at, counted in enumerate(counts) for word, count in counted.items())
        some = passages[:: len(passages) // 50 + 1]
        english = sum(reads_as_english(each.text) for each in some) >= 0.9 * len(some)
        return cls(key, name, english, passages, np.fromiter(postings, _POSTING).tobytes())

    @property
    def own_model(self) -> Model:
        return "english" if self.english else "multilingual"


def _rarity(having: int, total: int) -> float:
    return log1p((total - having + 0.5) / (having + 0.5))


class Index:
    def __init__(self, documents: Sequence[Document]) -> None:
        self.documents = documents
        self._starts = [0, *accumulate(len(each.passages) for each in documents)]
        self._places = [(each, at) for each in documents for at in range(len(each.passages))]
        own = [np.frombuffer(each.words, _POSTING) for each in documents]
        postings = np.concatenate([np.empty(0, _POSTING), *own])
        postings["passage"] += np.repeat(self._starts[:-1], [len(each) for each in own] or 0).astype("<u4")
        postings = postings[np.argsort(postings["word"])]
        self._words, self._passages = postings["word"].copy(), postings["passage"].copy()
        counts = postings["count"].astype(np.float32)
        lengths = np.bincount(self._passages, counts)
        relative = lengths[self._passages] / (lengths.mean() if len(lengths) else 1)
        damping = _SATURATION * (1 - _LENGTH_MATTERS + _LENGTH_MATTERS * relative)
        self._weights = (counts * (_SATURATION + 1) / (counts + damping)).astype(np.float32)

    def by_words(self, query: str) -> Vectors:
        """For each passage, about 1 if it has all of the question's words. Rare ones count most; a code adds more."""
        total = len(self._places)
        scores, exact, ideal = np.zeros(total, np.float32), np.zeros(total, np.float32), 0.0
        codes = set(words(" ".join(_CODE.findall(query))))
        for word in islice(dict.fromkeys(words(query)), _MOST_WORDS):
            start, end = (self._words.searchsorted(np.uint32(word), side) for side in ("left", "right"))
            rarity = _rarity(int(end - start), total)
            scores[self._passages[start:end]] += rarity * self._weights[start:end]
            ideal += rarity if end > start else rarity / 2
            if word in codes:
                exact[self._passages[start:end]] += _CODE_WEIGHT * rarity / _rarity(1, total)
        return scores / (ideal or 1) + exact

    def best(
        self, by_words: Vectors, models: Mapping[Document, Model], asked: Mapping[Model, Vectors], most: int
    ) -> list[dict[str, Any]]:
        """`asked` has the question's vector from each model, and `models` says which to use for a document."""
        likeness = np.full(len(by_words), np.nan, np.float32)
        for document, start in zip(self.documents, self._starts, strict=False):
            if (model := models.get(document)) in asked and model in document.vectors:
                # `@` would start threads, which cost more than this sum and stall on a busy computer.
                own = np.einsum("pw,w->p", document.vectors[model], asked[model])
                likeness[start : start + len(own)] = own
        fitting = np.flatnonzero((by_words > 0) | (likeness >= _LEAST_LIKENESS))
        # A document whose meaning is not read yet competes on its words, and is not held back for that.
        likeness = np.where(np.isnan(likeness), by_words / 2, likeness)
        # Squared, so that one word in common by chance does not outweigh the meaning.
        scores = (likeness + _WORDS_WEIGHT * by_words**2)[fitting]
        hits: list[dict[str, Any]] = []
        shown: set[int] = set()
        for at in fitting[np.argsort(-scores, kind="stable")[: most * 3]].tolist():
            if at not in shown and len(hits) < most:
                around = [near for near in (at - 1, at, at + 1) if near not in shown and self._together(at, near)]
                shown.update(around)
                hits.append(self._hit(around))
        return hits

    def _together(self, one: int, other: int) -> bool:
        if not 0 <= other < len(self._places):
            return False
        (document, at), (its_document, its_at) = self._places[one], self._places[other]
        return document is its_document and document.passages[at][:2] == document.passages[its_at][:2]

    def _hit(self, places: list[int]) -> dict[str, Any]:
        document, at = self._places[places[0]]
        page, section, columns, _ = document.passages[at]
        text = "".join(each.text for each in document.passages[at : at + len(places)]).strip()
        return {
            "source": ", ".join(filter(None, (document.name, f"page {page}" if page else section))),
            "file": document.name,
            "page": page,
            "text": text if columns in text else f"{columns}\n{text}",
        }
