"""Files as responses. What a flow made is always saved by a browser, never shown as a page of this site."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import quote

from starlette.responses import Response

from flowloom.flows import NotFound
from flowloom.studio import Studio
from nodes_library.documents.files import descriptors_in, safe_name


def folder_of(package: str) -> Path:
    """Where a package keeps its files, found without importing it."""
    spec = find_spec(package)
    assert spec and spec.origin
    return Path(spec.origin).parent


def flow_file(name: str, text: str) -> Response:
    return _download(text.encode(), f"{name.replace('/', ' ')}.yaml", "application/yaml")


def stored_file(studio: Studio, file_id: str, within: Any) -> Response:
    """A file that is named in a value which the caller may see. It blocks."""
    if not any(descriptor["file"] == file_id for descriptor in descriptors_in(within)):
        raise NotFound("The run has no such file.")
    file = studio.services.files.get(file_id)
    return _download(studio.services.files.content(file_id), file.name, file.type)


def _download(content: bytes, name: str, media_type: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(safe_name(name), safe='')}"
    return Response(content, headers={"Content-Disposition": disposition}, media_type=media_type)
