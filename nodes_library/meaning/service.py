"""The way in for steps: loads each model when it is first needed, and keeps its work off the event loop."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Literal, TypeVar

from nodes_library.downloads import Progress
from nodes_library.errors import StepError
from nodes_library.meaning.everyday import CHINESE, ENGLISH
from nodes_library.meaning.language import is_english

if TYPE_CHECKING:
    from nodes_library.meaning.classifier import Classifier, Match
    from nodes_library.meaning.encoders import Encoder, Vectors

T = TypeVar("T")
Model = Literal["english", "multilingual"]
Say = Callable[[str], None]
"""Hears about a download, on the event loop. `step.progress` is one."""
Topics = tuple[tuple[str, ...], ...]
"""For each topic, the texts that stand for it."""

TEXTS_A_TURN = 32
CLASSIFIERS_KEPT = 32
VECTORS_KEPT = 20_000


def quiet(_: str) -> None:
    """A `Say` for when nobody is watching."""


class Meaning:
    """Shared by all runs. Making one loads nothing."""

    def __init__(self) -> None:
        self._workers: dict[Model, Worker] = {"english": Worker("english"), "multilingual": Worker("multilingual")}

    async def in_english(self, texts: Sequence[str], say: Say = quiet) -> list[bool | None]:
        """For each text, whether the English model can read it; None if there is too little to tell."""
        worker = self._workers["english"]
        return await worker.run(lambda: [worker.is_english(text[:1_000]) for text in texts], say)

    async def embed(self, texts: Sequence[str], model: Model, say: Say = quiet) -> "Vectors":
        """A row of length one for each text, so a dot product says how alike two are. Compare rows of one model only.

        A model reads the start of a text: about 200 words in English, 100 in other languages.
        """
        worker = self._workers[model]
        turns = [
            await worker.run(partial(worker.encode, texts[at : at + TEXTS_A_TURN]), say)
            for at in range(0, len(texts) or 1, TEXTS_A_TURN)
        ]
        import numpy as np

        return np.concatenate(turns)

    async def classify(self, texts: Sequence[str], topics: Topics, model: Model, say: Say = quiet) -> "list[Match]":
        """How well each text fits each topic. What is learnt about `topics` is kept for the next call."""
        worker = self._workers[model]
        return await worker.run(lambda: worker.classifier(topics).match(worker.encode(texts)), say)

    async def aclose(self) -> None:
        """Gives up downloads and ends the multilingual model's process, which also ends when this one does."""
        for worker in self._workers.values():
            await asyncio.to_thread(worker.close)


class Worker:
    """One model, and the one thread that uses it."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._thread = ThreadPoolExecutor(1, f"meaning-{model}")
        self._listeners: list[Say] = []
        self._closed = False
        self._encoder: Encoder | None = None
        self.is_english = lru_cache(VECTORS_KEPT)(lambda text: is_english(text, self.encoder.pieces))
        self.classifier = lru_cache(CLASSIFIERS_KEPT)(self._learn)
        self._vector = lru_cache(VECTORS_KEPT)(lambda text: self.encode([text])[0])

    async def run(self, work: Callable[[], T], say: Say) -> T:
        """Everyone who waits hears of a download, which goes on for as long as anyone waits."""
        loop = asyncio.get_running_loop()

        def listener(text: str) -> None:
            loop.call_soon_threadsafe(say, text)

        self._listeners.append(listener)
        try:
            return await loop.run_in_executor(self._thread, work)
        finally:
            self._listeners.remove(listener)

    @property
    def encoder(self) -> "Encoder":
        if self._encoder is None:
            from nodes_library.meaning.encoders import English, Multilingual

            self._encoder = (English if self._model == "english" else Multilingual)(self._report)
        return self._encoder

    def encode(self, texts: Sequence[str]) -> "Vectors":
        return self.encoder.encode(texts)

    def close(self) -> None:
        self._closed = True
        if self._encoder:
            self._encoder.close()

    def _learn(self, topics: Topics) -> "Classifier":
        from nodes_library.meaning.classifier import Classifier

        # Each text's vector is kept, so that after an edit only the new examples are read.
        examples = [[self._vector(text) for text in texts] for texts in topics]
        everyday = ENGLISH if self._model == "english" else ENGLISH + CHINESE
        return Classifier(examples, [self._vector(text) for text in everyday])

    def _report(self, progress: Progress) -> None:
        if self._closed or not self._listeners:
            raise StepError("The download was stopped. Run the flow again to go on with it.")
        for listener in list(self._listeners):
            listener(progress.text)
