"""Puts files before a model: a document as its text, and a picture as itself."""

import json
from base64 import b64encode
from collections.abc import Iterable
from itertools import islice
from typing import Any

from nodes_library import templates
from nodes_library.documents.files import ID, Descriptor, Shelf, descriptors_in
from nodes_library.documents.images import shrunk
from nodes_library.documents.readers import EXCEL, is_picture
from nodes_library.errors import StepError
from nodes_library.models.messages import Message, user
from nodes_library.step import Step
from nodes_library.values import as_text

MOST_FILES = 20
PICTURE_SIDE = 2048


def files_read(step: Step, template: str, filled: str) -> list[Descriptor]:
    """The files that a template wrote out as JSON. They come from the values it reads, so typed text names none."""
    if '"file-' not in filled:
        return []
    names = dict.fromkeys(reference.name for reference in templates.references(template))
    ids = set(ID.findall(filled))
    found = (file for name in names for file in descriptors_in(step.names.get(name)) if file["file"] in ids)
    # One more than a model is shown is enough to refuse them.
    once = {file["file"]: file for file in found}.values()
    return list(islice((file for file in once if as_text(file) in filled), MOST_FILES + 1))


def to_show(step: Step, template: str, named: list[Descriptor], attached: list[Descriptor]) -> list[Descriptor]:
    """The named files, and the attached ones unless the step takes what it wants from them by itself. It blocks."""
    shelf, item = step.services.files, step.names.get("item")
    reads_files = any(reference.name == "files" for reference in templates.references(template))
    if any(file["file"] == each["file"] for file in descriptors_in(item) for each in attached):
        # In a For each over the attachments, each turn is about its own one.
        quoted = "item.text" in template or "item.pages" in template
        attached = [file for file in descriptors_in(item) if is_picture(file["type"]) or not quoted]
    elif isinstance(item, str) and any(item in shelf.pages(file["file"]) for file in attached):
        attached = []
    elif reads_files and (".text" in template or ".pages" in template):
        attached = [file for file in attached if is_picture(file["type"])]
    elif {file["file"] for file in named} & {file["file"] for file in attached}:
        attached = []
    return list({file["file"]: file for file in [*attached, *named]}.values())


def with_names(text: str, files: Iterable[Descriptor]) -> str:
    for file in files:
        text = text.replace(as_text(file), f"[{file['name']}]")
    return text


def message_with(shelf: Shelf, files: list[Descriptor], text: str) -> Message:
    """A user's message that starts with these files. It blocks."""
    if len(files) > MOST_FILES:
        raise StepError(f"A model is shown at most {MOST_FILES} files at once. Use a For each.", final=True)
    parts, pictures = [], []
    for file in (shelf.get(each["file"]) for each in files):
        name = json.dumps(file.name, ensure_ascii=False)
        if is_picture(file.type):
            media_type, data = shrunk(shelf.content(file.id), file.name, PICTURE_SIDE)
            pictures.append(f"data:{media_type};base64,{b64encode(data).decode()}")
            parts.append(f"<picture name={name} />")
            continue
        pages = shelf.pages(file.id)
        if len(pages) > 1 and file.type != EXCEL:
            pages = [f"[Page {number}]\n{page}" for number, page in enumerate(pages, 1)]
        parts.append("\n".join([f"<file name={name}>", "\n\n".join(pages), "</file>"]))
    message = user("\n\n".join([*parts, text]).strip())
    return {**message, "pictures": pictures} if pictures else message


def without_pictures(value: Any) -> Any:
    """A request as the trace keeps it."""
    return templates.map_texts(value, lambda text: "(a picture)" if text.startswith("data:image/") else text)
