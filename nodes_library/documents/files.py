"""Files as steps pass them on: a small JSON descriptor, with the content kept on a shelf.

A descriptor's id is random and too long to guess, so only someone who was given a file can name it. Everything else
about a file is read from the shelf, never from the descriptor.
"""

import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from nodes_library.documents.opening import check_size
from nodes_library.documents.readers import TEXT, TYPES, UNKNOWN, ending_of, read_pages, type_of
from nodes_library.errors import StepError

Descriptor = dict[str, Any]
"""`file` (the id), `name`, `type` and `size`."""

ID = re.compile(r"file-[0-9a-f]{32}")
GONE = "That file is no longer stored. Attach it again."

_NOT_IN_NAMES = re.compile(r'[\0-\x1f\x7f-\x9f<>:"|?*\u202a-\u202e\u2066-\u2069\ud800-\udfff]')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_LONGEST_NAME_BYTES = 200


@dataclass(frozen=True)
class File:
    id: str
    name: str
    type: str
    size: int

    def descriptor(self) -> Descriptor:
        return {"file": self.id, "name": self.name, "type": self.type, "size": self.size}


class Shelf:
    """Keeps files in memory. The application extends it to keep them in its database. Every method blocks."""

    def __init__(self) -> None:
        self._files: dict[str, tuple[File, bytes, list[str] | None]] = {}

    def add(self, data: bytes, name: str) -> Descriptor:
        """Keep a file that a person gave. Raises `BadFile` unless it is a picture or has text to read."""
        file = _new(data, name, None)
        self._put(file, data, read=True)
        return file.descriptor()

    def make(self, data: bytes, name: str, media_type: str | None = None) -> Descriptor:
        """Keep a file of any kind that a step made or fetched. It is read only if someone asks for its text."""
        file = _new(data, name, media_type)
        self._put(file, data, read=False)
        return file.descriptor()

    def opened(self, descriptor: Descriptor) -> dict[str, Any]:
        """The file as templates and code see it."""
        pages = self.pages(descriptor["file"])
        return {**self.get(descriptor["file"]).descriptor(), "text": "\n\n".join(pages), "pages": pages}

    def get(self, file_id: str) -> File:
        if file_id not in self._files:
            raise StepError(GONE, final=True)
        return self._files[file_id][0]

    def content(self, file_id: str) -> bytes:
        return self._files[self.get(file_id).id][1]

    def pages(self, file_id: str) -> list[str]:
        file = self.get(file_id)
        _, data, pages = self._files[file_id]
        return read_pages(data, file.name, file.type) if pages is None else pages

    def _put(self, file: File, data: bytes, *, read: bool) -> None:
        self._files[file.id] = file, data, read_pages(data, file.name, file.type) if read else None


def _new(data: bytes, name: str, stated_type: str | None) -> File:
    name = safe_name(name)
    check_size(data, name)
    media_type = type_of(data, name)
    if stated_type and ending_of(name) not in TYPES and media_type == TEXT:
        media_type = stated_type if re.fullmatch(r"[\w.+-]+/[\w.+-]+", stated_type, re.ASCII) else UNKNOWN
    return File(f"file-{secrets.token_hex(16)}", name, media_type, len(data))


def safe_name(name: str) -> str:
    """A name with no folder in it, under which any system can save a file."""
    name = _NOT_IN_NAMES.sub("_", re.split(r"[/\\]", name)[-1]).strip(". ") or "file"
    if len(name.encode()) > _LONGEST_NAME_BYTES:
        name = name.encode()[: _LONGEST_NAME_BYTES - 40].decode(errors="ignore") + name[-10:]
    return f"_{name}" if _DEVICE.match(name) else name


def is_descriptor(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and all(isinstance(value.get(key), str) for key in ("file", "name", "type"))
        and bool(ID.fullmatch(value["file"]))
    )


def descriptors_in(value: Any) -> Iterator[Descriptor]:
    """The files in a value, at any depth. Text that spells a descriptor is only text."""
    if is_descriptor(value):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from descriptors_in(item)
