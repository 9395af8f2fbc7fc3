"""Learns topics from a few examples each, and says how well a text fits each topic, or none.

A score adds two views: kernel ridge regression on the examples, which draws fine lines between similar topics, and
likeness to a topic's average, which steadies it when examples are few. Everyday messages are examples of no topic.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, log

import numpy as np

from nodes_library.meaning.encoders import Vectors

SHARPNESS = 3
RIDGE = 0.05
AVERAGE_WEIGHT = 0.4
ON_TOPIC = 0.4
"""An everyday message this like an example is what the router is about, so it is not held against any topic."""
SOLVED_AT_ONCE = 2_000
TEMPERATURE = 0.055


@dataclass(frozen=True)
class Match:
    scores: list[float]
    """One for each topic: near 0 for an unrelated text, 1 or more for one of its examples."""
    bar: float
    """The score under which a topic does not fit."""
    nearest: int
    """Which of the best topic's examples is most like the text."""

    @property
    def best(self) -> int:
        return self.scores.index(max(self.scores))

    @property
    def fits(self) -> bool:
        return max(self.scores) >= self.bar

    def chances(self) -> list[float]:
        """How likely each topic is, and lastly that none fits. They add up to 1."""
        odds = np.exp(np.array([*self.scores, self.bar]) / TEMPERATURE)
        return list((odds / odds.sum()).tolist())


class Classifier:
    def __init__(self, topics: Sequence[Sequence[Vectors]], everyday: Sequence[Vectors]) -> None:
        self._origin = np.mean(everyday, axis=0)
        examples = self._centred(np.concatenate(topics))
        others = self._centred(np.array(everyday))
        others = others[(others @ examples.T).max(axis=1) < ON_TOPIC]
        self._points = np.concatenate([examples, others])
        self._starts = np.cumsum([0, *map(len, topics)])
        self._averages = unit(np.add.reduceat(examples, self._starts[:-1]))
        # The more examples there are, the likelier that an unrelated text resembles one by chance.
        self._bar = 0.05 + 0.045 * log(len(examples))

        targets = np.zeros((len(self._points), len(topics)), np.float32)
        targets[np.arange(len(examples)), np.repeat(np.arange(len(topics)), np.diff(self._starts))] = 1
        # Solving costs the cube of the size, so a large set is dealt into hands whose answers are averaged.
        hands = ceil(len(targets) / SOLVED_AT_ONCE)
        self._weights = np.empty_like(targets)
        for hand in range(hands):
            points = self._points[hand::hands]
            gram = kernel(points @ points.T) + RIDGE * np.eye(len(points), dtype=np.float32)
            self._weights[hand::hands] = np.linalg.solve(gram, targets[hand::hands]) / hands

    def match(self, vectors: Vectors) -> list[Match]:
        texts = self._centred(vectors)
        likeness = texts @ self._points.T
        scores = kernel(likeness) @ self._weights + AVERAGE_WEIGHT * texts @ self._averages.T
        return [
            Match(row.tolist(), self._bar, int(like[self._starts[best] : self._starts[best + 1]].argmax()))
            for row, like, best in zip(scores, likeness, scores.argmax(axis=1), strict=True)
        ]

    def _centred(self, vectors: Vectors) -> Vectors:
        """Takes away what all messages have in common, such as being a question."""
        return unit(vectors - self._origin)


def kernel(likeness: Vectors) -> Vectors:
    return np.exp(SHARPNESS * (likeness - 1))


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return scaled
