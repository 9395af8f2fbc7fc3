"""The use cases of document collections: make, fill, empty and search them. The async ones belong on the runs' loop."""

import asyncio
import logging
import re
from hashlib import sha256
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

from builder.header import BadInput
from flowloom.documents.files import Files
from flowloom.flows import NotFound
from nodes_library.documents import naming
from nodes_library.documents.index import Document, Index, Vectors
from nodes_library.documents.opening import BadFile
from nodes_library.documents.passages import Passage
from nodes_library.documents.pdf import SCAN
from nodes_library.documents.readers import is_picture, type_of
from nodes_library.documents.searcher import Searcher
from nodes_library.meaning.service import Model
from storage.database import StorageError
from storage.documents import DocumentStore

if TYPE_CHECKING:
    from flowloom.studio import Studio

LONGEST_NAME = 60
_KEPT_OPEN = 8


class Collections(Searcher):
    def __init__(self, studio: "Studio") -> None:
        super().__init__(studio.services.meaning)
        self.studio, self.files, self.store = studio, studio.part(Files), DocumentStore(studio.database)
        self._open: dict[str, tuple[str, Index]] = {}
        self._opening = asyncio.Lock()

    def known_as(self, typed: str) -> str | None:
        """The collection that a typed name means, whatever its case. It blocks."""
        return naming.meant(typed, self.studio.flows.collections())

    def named(self, typed: str) -> str:
        if name := self.known_as(typed):
            return name
        raise NotFound(naming.unknown(typed, self.studio.flows.collections()))

    def tools_of(self, collection: str) -> list[str]:
        """The tools with which agents search it. It blocks."""
        added = self.studio.toolbox.added()
        return [
            each.name
            for each in added
            if (each.data.get("kind"), each.data.get("collection")) == ("documents", collection)
        ]

    async def create(self, typed: str) -> str:
        """Make a collection, and a tool that searches only that one."""
        name = naming.tidy(typed)
        if not name or len(name) > LONGEST_NAME or not name.isprintable():
            raise BadInput(f"Give the collection a name of up to {LONGEST_NAME} characters.")
        if taken := await asyncio.to_thread(self.known_as, name):
            raise BadInput(f"There is already a collection '{taken}'. Choose another name.")
        await asyncio.to_thread(self.store.create, name)
        await self.add_tool(name)
        return name

    async def add_tool(self, collection: str) -> None:
        toolbox = self.studio.toolbox
        if not await asyncio.to_thread(self.tools_of, collection):
            stem = "search_" + (re.sub(r"[^a-z0-9]+", "_", collection.lower()).strip("_")[:48] or "documents")
            if not collection.isascii():
                # Else all such collections would take the same name in turn, and an agent would search the wrong one.
                stem += f"_{sha256(collection.encode()).hexdigest()[:4]}"
            names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
            name = next(name for name in names if name not in toolbox.tools)
            await toolbox.save({"kind": "documents", "name": name, "collection": collection}, self.studio.services)

    async def delete(self, typed: str) -> None:
        collection = await asyncio.to_thread(self._own, typed)
        for tool in await asyncio.to_thread(self.tools_of, collection):
            await self.studio.toolbox.remove(tool)
        await self._discard(await asyncio.to_thread(self.store.delete, collection))
        self._open.pop(collection, None)

    async def add(self, typed: str, data: bytes, name: str) -> None:
        """Add a file, in the place of any of its name. Its words can be searched at once; `catch_up` does the rest."""
        await self._discard(await asyncio.to_thread(self._add, typed, data, name))

    async def remove(self, typed: str, name: str) -> None:
        gone = await asyncio.to_thread(lambda: self.store.put(self._own(typed), name, None))
        if not gone:
            raise NotFound(f"The collection '{typed}' has no document '{name}'.")
        await self._discard(gone)

    async def catch_up(self, collection: str) -> list[asyncio.Task[None]]:
        """Start reading the meaning of the documents that lack it."""
        documents = (await self.index(collection)).documents
        return [job for document in documents if (job := self.learn(document, document.own_model))]

    def problem(self) -> str:
        """Why meaning cannot be read at the moment."""
        return self.failure("english") or self.failure("multilingual")

    async def index(self, collection: str) -> Index:
        stamp = await asyncio.to_thread(self.store.stamp, collection)
        if stamp is None:
            name = await asyncio.to_thread(self.named, collection)
            return await (super().index(name) if name in self.folders else self.index(name))
        if collection not in self._open or self._open[collection][0] != stamp:
            async with self._opening:
                if collection not in self._open or self._open[collection][0] != stamp:
                    self._open[collection] = stamp, await asyncio.to_thread(self._load, collection)
                    for stale in [name for name in self._open if name != collection][:-_KEPT_OPEN]:
                        del self._open[stale]
        return self._open[collection][1]

    def _own(self, typed: str) -> str:
        if (name := self.named(typed)) in self.folders:
            raise BadInput(f"'{name}' is a sample and cannot be changed. Make a collection of your own.")
        return name

    def _add(self, typed: str, data: bytes, name: str) -> list[str]:
        collection = self._own(typed)
        if is_picture(type_of(data, name)):
            raise BadFile(name, "is a picture, with no text to search. Put it through text recognition (OCR) first.")
        file = self.files.add(data, name)
        pages = self.files.pages(file["file"])
        document = Document.of(file["file"], file["name"], file["type"], pages)
        row = {"file": document.key, "pages": len(pages), "scans": pages.count(SCAN), "english": int(document.english)}
        return self.store.put(
            collection, document.name, {**row, "passages": document.passages, "words": document.words}
        )

    async def _discard(self, file_ids: list[str]) -> None:
        for file_id in file_ids:
            self.give_up(file_id)
            await asyncio.to_thread(self.files.store.remove, [file_id])

    def _load(self, collection: str) -> Index:
        """Reads only what has changed since the collection was last open."""
        before = self._open[collection][1] if collection in self._open else None
        known = {document.key: document for document in before.documents} if before else {}
        listed = self.store.listed(collection)
        stale = [
            each.file for each in listed if each.file not in known or set(each.models) - set(known[each.file].vectors)
        ]
        for row, kept in self.store.load(stale):
            passages = [Passage(*passage) for passage in row.passages]
            document = known.setdefault(row.file, Document(row.file, row.name, bool(row.english), passages, row.words))
            unpacked: dict[Any, Vectors] = {model: _unpacked(data, document) for model, data in kept.items()}
            document.vectors |= unpacked
        documents = [known[each.file] for each in listed if each.file in known]
        return before if before and documents == before.documents else Index(documents)

    async def _vectors(self, document: Document, model: Model) -> Vectors:
        kept = await asyncio.to_thread(self.store.vectors, document.key, model)
        vectors = _unpacked(kept, document) if kept else await super()._vectors(document, model)
        try:
            await asyncio.to_thread(self.store.keep_vectors, document.key, model, vectors.astype("<f2").tobytes())
        except StorageError as error:
            logging.getLogger(__name__).warning("The meaning of '%s' was not stored. %s", document.name, error)
        return vectors


def _unpacked(data: bytes, document: Document) -> Vectors:
    return np.frombuffer(data, "<f2").astype(np.float32).reshape(len(document.passages), -1)
