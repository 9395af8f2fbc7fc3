"""What every reader starts with: the size limits, and getting from bytes to text or to an Office file."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from zipfile import ZipFile

from nodes_library import limits
from nodes_library.errors import FlowloomError, StepError
from nodes_library.values import shorten

UNPACKED_BYTES = {"Excel": 100 * limits.MB, "Word": 30 * limits.MB}
"""The most XML that a file may unpack to. A Word file's is held in memory whole."""
TOO_MUCH_TEXT = (
    f"has more than the limit of {limits.OUTPUT_BYTES // limits.MB} MB of text. Split it into smaller files."
)
ZIP = b"PK\x03\x04"
OLD_OFFICE = b"\xd0\xcf\x11\xe0"
"""How .doc and .xls files start, and also newer ones that have a password."""

_ENCODINGS = (
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "gb18030",
    "big5hkscs",
    "cp1252",
    "cp1251",
)


class BadFile(StepError):
    """A file cannot be used. The message names it, the cause and the cure."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__(f"'{shorten(name, 100)}' {problem}", final=True)


def check_size(data: bytes, name: str) -> None:
    if len(data) > limits.UPLOAD_BYTES:
        raise BadFile(name, f"is past the limit of {limits.UPLOAD_BYTES // limits.MB} MB. Split it into smaller files.")


def decoded(data: bytes, name: str) -> str:
    import chardet

    # Lines of plain English say nothing about the encoding, and many of them drown out the few that do.
    telling = b"\n".join(line for line in data.split(b"\n") if not line.isascii()) or data
    encoding = chardet.detect(telling, include_encodings=_ENCODINGS)["encoding"]
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise BadFile(name, "cannot be read as text. If it is text, save it as UTF-8.")
    return text.removeprefix("\ufeff")


@contextmanager
def office_file(data: bytes, name: str, program: str, ending: str) -> Iterator[BytesIO]:
    """The file, for a library to read inside the block. Whatever that trips over is reported as damage."""
    if data.startswith(OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise BadFile(name, f"is locked with a password. Open it in {program} and save a copy without one.")
        raise BadFile(name, f"is in {program}'s old format. Open it and save it as {ending}.")
    try:
        with ZipFile(BytesIO(data)) as archive:
            parts = archive.infolist()
        # zipfile never unpacks more of a part than its stated size.
        pictures = sum(part.compress_size for part in parts if "/media/" in part.filename)
        if sum(part.file_size for part in parts) - pictures > UNPACKED_BYTES[program]:
            limit = UNPACKED_BYTES[program] // limits.MB
            raise BadFile(name, f"unpacks to more than the limit of {limit} MB. Split it into smaller files.")
        yield BytesIO(data)
    except FlowloomError:
        raise
    except Exception:
        raise BadFile(name, f"is damaged, or is not from {program}. Open it and save it again as {ending}.") from None
