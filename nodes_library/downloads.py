"""Model files from huggingface.co, kept in the standard Hugging Face cache.

A file that is there already is used without a network call. A download that was cut short goes on where it stopped.
"""

import errno
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from nodes_library.errors import StepError
from nodes_library.limits import MB

ANSWER_SECONDS = 10


@dataclass(frozen=True)
class Progress:
    stage: Literal["downloading", "converting"]
    fraction: float
    text: str


Report = Callable[[Progress], None]
"""Hears how the work is going. It may raise to give the work up."""


class NotOnHub(StepError):
    """The hub answered, and does not have the file or will not give it."""


def silent(_: Progress) -> None:
    """A `Report` for when nobody is watching."""


def size_text(size: int) -> str:
    return f"{size / (1000 * MB):.1f} GB" if size >= 1000 * MB else f"{size / MB:.0f} MB"


def cache_folder() -> Path:
    """Flowloom's part of the Hugging Face cache, which `HF_HOME` moves."""
    from huggingface_hub import constants

    return Path(constants.HF_ASSETS_CACHE, "flowloom")


@dataclass(frozen=True)
class HubFile:
    repo: str
    name: str

    def __str__(self) -> str:
        return f"{self.repo}/{self.name}"

    @property
    def path(self) -> Path:
        """Where a download is put."""
        return cache_folder() / self.repo / self.name

    def cached(self) -> Path | None:
        """The file, if Flowloom or another Hugging Face program has downloaded it."""
        if self.path.is_file():
            return self.path
        from huggingface_hub import try_to_load_from_cache

        found = try_to_load_from_cache(self.repo, self.name)
        return Path(found) if isinstance(found, str) else None

    def fetch(self, label: str, report: Report = silent) -> Path:
        """The file, downloaded if need be. Blocks. `label` says what it is, as in "the chat model"."""
        if found := self.cached():
            return found
        with making(self.path, label, report) as partial:
            if partial:
                self._download(partial, label, report)
        return self.path

    def _download(self, partial: Path, label: str, report: Report) -> None:
        from httpx2 import HTTPError
        from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url
        from huggingface_hub.errors import FileMetadataError, HfHubHTTPError, OfflineModeIsEnabled
        from huggingface_hub.file_download import http_get
        from huggingface_hub.utils._headers import build_hf_headers

        constants.HF_HUB_DISABLE_TELEMETRY = True
        url = hf_hub_url(self.repo, self.name)
        try:
            facts = get_hf_file_metadata(url, timeout=ANSWER_SECONDS)
            size = facts.size or 0
            with partial.open("ab") as file:
                if not 0 < file.tell() <= size:
                    file.seek(file.truncate(0))
                need_space(partial.parent, size - file.tell())
                http_get(
                    url,
                    file,
                    resume_size=file.tell(),
                    headers=build_hf_headers(),
                    expected_size=facts.size,
                    tqdm_class=_meter(label, size, report),
                )
        except (HTTPError, FileMetadataError, OfflineModeIsEnabled) as error:
            if isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403, 404):
                raise NotOnHub(
                    f"huggingface.co has no public file {self}. Check the name; for a private model, set HF_TOKEN.",
                    final=True,
                ) from None
            raise StepError(
                f"Could not download {label}, because huggingface.co cannot be reached. Connect to the internet "
                "and try again, or set HF_ENDPOINT to a mirror. Once downloaded, it works offline."
            ) from None
        if not _intact(partial, facts.etag or ""):
            partial.unlink()
            raise StepError(f"The download of {label} arrived damaged. Try again.")


@contextmanager
def making(target: Path, label: str, report: Report) -> Iterator[Path | None]:
    """Lets one thread or process at a time write a file, which appears only when it is whole.

    Gives the path to write, with whatever an earlier try left there, or None if the file has been made meanwhile.
    """
    lock = FileLock(f"{target}.lock")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        while not lock.is_locked:
            try:
                lock.acquire(timeout=0.5)
            except Timeout:
                report(Progress("downloading", 0, f"Waiting for another download of {label}"))
        if target.is_file():
            yield None
        else:
            partial = Path(f"{target}.partial")
            yield partial
            partial.replace(target)
    except OSError as error:
        raise StepError(
            f"Could not save {label} in {cache_folder()}: {error.strerror or error}. "
            "Make room there, or set HF_HOME to another folder."
        ) from None
    finally:
        lock.release()


def need_space(folder: Path, size: int) -> None:
    if shutil.disk_usage(folder).free < size:
        raise OSError(errno.ENOSPC, f"{os.strerror(errno.ENOSPC)} ({size_text(size)} is needed)")


def _intact(file: Path, etag: str) -> bool:
    """The hub tags a large file with its SHA-256. Other tags say nothing that can be checked here."""
    with file.open("rb") as content:
        return len(etag) != 64 or hashlib.file_digest(content, "sha256").hexdigest() == etag


def _meter(label: str, size: int, report: Report) -> Any:
    """A stand-in for the progress bar class that the hub's client draws."""

    class Meter:
        def __init__(self, initial: int = 0, **_: Any) -> None:
            self.done = initial

        def __enter__(self) -> "Meter":
            self.update(0)
            return self

        def __exit__(self, *_: object) -> None:
            pass

        def update(self, more: int) -> None:
            self.done += more
            if size >= MB:
                text = f"Downloading {label}: {size_text(self.done)} of {size_text(size)}"
                report(Progress("downloading", self.done / size, text))

    return Meter
