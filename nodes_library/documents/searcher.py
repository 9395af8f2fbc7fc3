"""Searches collections, and reads their documents' meaning in the background. Until that is done, words are enough."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from nodes_library.documents import sample
from nodes_library.documents.index import Document, Index, Vectors, reads_as_english
from nodes_library.documents.readers import TYPES, ending_of, read_pages, type_of
from nodes_library.errors import StepError
from nodes_library.meaning.service import Meaning, Model, Say, quiet
from nodes_library.step import Step

PATIENCE_SECONDS = 10.0
"""How long a search waits for a small collection's meaning to be read, when words alone have found something."""
RETRY_SECONDS = 60.0
_FEW_PASSAGES = 300
_PASSAGES_A_TURN = 4
"""Few, because questions and routers wait their turn at the same model."""
_QUERY_CHARACTERS = 2_000


class Searcher:
    """Its collections are folders, read once. The application extends it with those in its database."""

    def __init__(self, meaning: Meaning, folders: Mapping[str, Path] | None = None) -> None:
        self.meaning = meaning
        self.folders = {sample.NAME: sample.FOLDER, **(folders or {})}
        self.doing: dict[str, tuple[float, str]] = {}
        """For each document whose meaning is being read: how far that is, from 0 to 1, and in words."""
        self._indexes: dict[str, Index] = {}
        self._jobs: dict[tuple[str, Model], asyncio.Task[None]] = {}
        self._turns: defaultdict[Model, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._failures: dict[Model, tuple[float, str]] = {}

    async def search(self, step: Step, collection: str, query: str, most: int) -> list[dict[str, Any]]:
        hits, by_words_only = await self.find(collection, query, most, step.progress)
        if by_words_only:
            step.detail["why"] = by_words_only
        return hits

    async def find(self, collection: str, query: str, most: int, say: Say = quiet) -> tuple[list[dict[str, Any]], str]:
        """The best passages, and a remark if the search went by words alone."""
        query = query.strip()[:_QUERY_CHARACTERS]
        if not query:
            raise StepError("There is nothing to search for: the question came out empty.", final=True)
        index = await self.index(collection)
        if not index.documents:
            raise StepError(
                f"The collection '{collection}' is empty. Add files to it on the Documents page.", final=True
            )
        by_words = await asyncio.to_thread(index.by_words, query)
        models = _models_for(query, index)
        jobs = [job for document, model in models.items() if (job := self.learn(document, model))]
        unread = sum(len(document.passages) for document, model in models.items() if model not in document.vectors)
        if not by_words.any() or unread <= _FEW_PASSAGES:
            await self.wait(jobs, say, PATIENCE_SECONDS if by_words.any() else None)
        asked = {}
        for model in {model for document, model in models.items() if model in document.vectors}:
            with suppress(StepError):
                asked[model] = (await self._embed([query], model, say))[0]
        hits = await asyncio.to_thread(index.best, by_words, models, asked, most)
        for document, model in models.items():
            if model not in asked or model not in document.vectors:
                why = self.failure(model) or "The documents' meaning is still being read."
                return hits, f"Searched by keywords only. {why}"
        return hits, ""

    async def index(self, collection: str) -> Index:
        if collection not in self.folders:
            raise StepError(f"There is no collection '{collection}'. Give the folder of its documents.", final=True)
        if collection not in self._indexes:
            self._indexes.setdefault(collection, await asyncio.to_thread(_read_folder, self.folders[collection]))
        return self._indexes[collection]

    def learn(self, document: Document, model: Model) -> asyncio.Task[None] | None:
        """Start reading the document's meaning, unless that is done, or failed a moment ago."""
        key = document.key, model
        if key not in self._jobs and model not in document.vectors and not self.failure(model):
            self._jobs[key] = asyncio.create_task(self._learn(document, model))
            self._jobs[key].add_done_callback(lambda _: self._jobs.pop(key))
        return self._jobs.get(key)

    async def wait(self, jobs: Iterable[asyncio.Task[None]], say: Say, seconds: float | None = None) -> None:
        pending, began = set(jobs), time.monotonic()
        while pending and (seconds is None or time.monotonic() - began < seconds):
            _, pending = await asyncio.wait(pending, timeout=0.25)
            for (key, _model), job in self._jobs.items():
                if job in pending and key in self.doing:
                    say(self.doing[key][1])

    def failure(self, model: Model) -> str:
        """Why the model could not be used just now, if it could not."""
        moment, why = self._failures.get(model, (0.0, ""))
        return why if time.monotonic() - moment < RETRY_SECONDS else ""

    def give_up(self, key: str) -> None:
        for (document, _), job in self._jobs.items():
            if document == key:
                job.cancel()

    async def aclose(self) -> None:
        for job in self._jobs.values():
            job.cancel()
        await asyncio.gather(*self._jobs.values(), return_exceptions=True)

    async def _learn(self, document: Document, model: Model) -> None:
        async with self._turns[model]:
            try:
                with suppress(StepError):
                    document.vectors[model] = await self._vectors(document, model)
            finally:
                self.doing.pop(document.key, None)

    async def _vectors(self, document: Document, model: Model) -> Vectors:
        texts, done = [passage.for_search() for passage in document.passages], []
        for at in range(0, len(texts), _PASSAGES_A_TURN):

            def say(text: str, part: float = at / len(texts)) -> None:
                self.doing[document.key] = part, text

            say(f"Reading {document.name}: {at / len(texts):.0%}")
            done.append(await self._embed(texts[at : at + _PASSAGES_A_TURN], model, say))
        return np.concatenate(done)

    async def _embed(self, texts: list[str], model: Model, say: Say) -> Vectors:
        if why := self.failure(model):
            raise StepError(why)
        try:
            return await self.meaning.embed(texts, model, say)
        except StepError as error:
            self._failures[model] = time.monotonic(), str(error)
            raise


def _models_for(query: str, index: Index) -> dict[Document, Model]:
    """Which model compares the question with each document. The large one is fetched only if it must be."""
    if not reads_as_english(query) or not any(document.english for document in index.documents):
        return dict.fromkeys(index.documents, "multilingual")
    return {each: each.own_model for each in index.documents if each.english or "multilingual" in each.vectors}


def _read_folder(folder: Path) -> Index:
    documents = []
    for path in sorted(folder.iterdir()):
        if ending_of(path.name) in TYPES:
            media_type = type_of(data := path.read_bytes(), path.name)
            documents.append(Document.of(str(path), path.name, media_type, read_pages(data, path.name, media_type)))
    return Index([document for document in documents if document.passages])
