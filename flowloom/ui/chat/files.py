"""Files in a chat: attaching them to a message, and showing or downloading those that come and go."""

from collections.abc import Iterable
from functools import lru_cache, partial
from typing import Any

import streamlit as st

from flowloom.documents import Files
from flowloom.studio import USER_ERRORS
from flowloom.ui.session import studio
from flowloom.ui.texts import plain, show_text
from nodes_library.documents.files import Descriptor
from nodes_library.documents.images import shrunk
from nodes_library.documents.readers import CSV, EXCEL, PDF, UNKNOWN, is_picture
from nodes_library.values import shorten

_MOST_SHOWN = 30
_PICTURE_SIDE = 1024
_ICONS = {PDF: "picture_as_pdf", CSV: "table", EXCEL: "table"}


def typed(submitted: Any) -> tuple[str, list[tuple[bytes, str]]]:
    """The text and the uploads of a chat box's value. The uploads are for `Files.attach`."""
    if isinstance(submitted, str):
        return submitted, []
    return submitted.text, [(upload.getvalue(), upload.name) for upload in submitted.files]


def size_text(size: int) -> str:
    return f"{size / 10**6:.1f} MB" if size >= 10**6 else f"{max(1, round(size / 1000))} KB"


def show_files(descriptors: Iterable[Descriptor], key: str, *, sent: bool = False) -> None:
    """Pictures as they are, and a button to download each file. `sent` ones are the user's own."""
    ids = [descriptor["file"] for descriptor in descriptors]
    if not ids:
        return
    files = studio().part(Files)
    side: Any = "right" if sent else "left"
    with st.container(key=f"files-{side}-{key}", gap="xxsmall", horizontal_alignment=side):
        for number, file_id in enumerate(ids[:_MOST_SHOWN]):
            try:
                file = files.get(file_id)
            except USER_ERRORS as error:
                show_text(str(error), "fl-quiet")
                continue
            if is_picture(file.type) and (picture := _picture(file.id)):
                st.image(picture)
            st.download_button(
                f"{plain(shorten(file.name, 38))} :gray[· {size_text(file.size)}]",
                partial(files.content, file.id),
                file.name,
                UNKNOWN,  # So that no browser opens a made web page as part of this one.
                key=f"file:{side}:{key}:{number}",
                on_click="ignore",
                icon=f":material/{_ICONS.get(file.type, 'attach_file') if sent else 'download'}:",
                size="small",
            )
        if len(ids) > _MOST_SHOWN:
            show_text(f"And {len(ids) - _MOST_SHOWN:,} more, which the command line and the API give.", "fl-quiet")


@lru_cache(maxsize=32)
def _picture(file_id: str) -> bytes | None:
    try:
        return shrunk(studio().part(Files).content(file_id), "", _PICTURE_SIDE)[1]
    except USER_ERRORS:
        return None
