"""Attachments and the files that steps make, kept in the database."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache
from typing import TYPE_CHECKING

from builder.header import BadInput
from flowloom.flows import NotFound
from nodes_library.documents.files import GONE, ID, Descriptor, File, Shelf
from nodes_library.documents.readers import read_pages
from storage.files import FileStore

if TYPE_CHECKING:
    from flowloom.studio import Studio

MOST_ATTACHED = 20
GRACE_SECONDS = 24 * 3600
"""How long an upload is kept before a run has to name it."""
_TEXTS_KEPT = MOST_ATTACHED


class Files(Shelf):
    """Every method blocks. One that is given an unknown id raises `NotFound`."""

    def __init__(self, studio: "Studio") -> None:
        self.store = FileStore(studio.database)
        self._pages = lru_cache(_TEXTS_KEPT)(self._read)

    def attach(self, uploads: Sequence[tuple[bytes, str] | str]) -> list[Descriptor]:
        """What goes in `RunOptions.files`, for uploads given as content and name, or as the id of an earlier one."""
        if len(uploads) > MOST_ATTACHED:
            raise BadInput(f"A message can have at most {MOST_ATTACHED} files. Attach fewer, or make a collection.")
        return [self._again(upload) if isinstance(upload, str) else self.add(*upload) for upload in uploads]

    def get(self, file_id: str) -> File:
        return self._found(file_id)[0]

    def content(self, file_id: str) -> bytes:
        return self.store.content(self._found(file_id)[1])

    def pages(self, file_id: str) -> list[str]:
        return list(self._pages(*self._found(file_id)))

    def remove_unused(self, grace_seconds: float = GRACE_SECONDS) -> int:
        """Remove the files that nothing names any more, and return how many they were."""
        return self.store.remove_unused(time.time() - grace_seconds)

    def _again(self, file_id: str) -> Descriptor:
        self.pages(file_id)
        self.store.touch(file_id)
        return self.get(file_id).descriptor()

    def _found(self, file_id: str) -> tuple[File, str]:
        if not (ID.fullmatch(file_id) and (found := self.store.get(file_id))):
            raise NotFound(GONE)
        return File(**found[0]), found[1]

    def _put(self, file: File, data: bytes, *, read: bool) -> None:
        digest = hashlib.sha256(f"{file.type}\n".encode() + data).hexdigest()
        pages = self.store.pages(digest) if read else None
        if read and pages is None:
            pages = read_pages(data, file.name, file.type)
        self.store.add(asdict(file), digest, data, pages)

    def _read(self, file: File, digest: str) -> list[str]:
        pages = self.store.pages(digest)
        if pages is None:
            pages = read_pages(self.store.content(digest), file.name, file.type)
            self.store.keep_pages(digest, pages)
        return pages
