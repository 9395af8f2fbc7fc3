"""Which model to run: the default, a GGUF on this computer, or one on huggingface.co."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from flowloom.builtin_model import smollm
from nodes_library.downloads import HubFile, Report
from nodes_library.errors import StepError
from nodes_library.values import shorten

LABEL = "the built-in chat model"
PART = r"(?=[^/]{1,96}/)[A-Za-z0-9]\w*(?:[.-]\w+)*"
HUB_NAME = re.compile(
    rf"(?:https://(?:huggingface\.co|hf\.co)/)?(?P<repo>{PART}/{PART})/(?:(?:blob|resolve)/main/)?"
    r"(?P<name>(?:\w[\w.+-]*/)*\w[\w.+-]*\.(?i:gguf))(?:\?download=true)?",
    re.ASCII,
)
LONGEST = 1_000
CURE = "Give the path of a .gguf file on this computer, or owner/repo/file.gguf for one on huggingface.co."


@dataclass(frozen=True)
class Source:
    place: Path | HubFile | None = None
    """None is the default model."""

    @classmethod
    def parse(cls, typed: str | Path | None) -> "Source":
        """Takes a path as a file manager copies it, in quotes, and a hub file as a browser's address bar shows it."""
        text = str(typed or "").strip().strip("\"'")
        if not text:
            return cls()
        path = Path(os.path.expanduser(text))
        if os.path.isfile(path):
            return cls(path.absolute())
        if os.path.isdir(path):
            raise StepError(f"{text} is a folder. {CURE}", final=True)
        if len(text) <= LONGEST and (named := HUB_NAME.fullmatch(text)) and not re.search(r"--|\.git/", text):
            return cls(HubFile(named["repo"], named["name"]))
        raise StepError(f"There is no model file {shorten(text, 200)}. {CURE}", final=True)

    @property
    def name(self) -> str:
        return Path(self.place.name).stem if self.place else smollm.NAME

    def cached(self) -> Path | None:
        if self.place is None:
            return smollm.cached()
        return self.place if isinstance(self.place, Path) else self.place.cached()

    def fetch(self, report: Report) -> Path:
        if self.place is None:
            return smollm.fetch(LABEL, report)
        path = self.place if isinstance(self.place, Path) else self.place.fetch(LABEL, report)
        try:
            with path.open("rb") as file:
                start = file.read(4)
        except OSError as error:
            raise StepError(f"Could not read {path}: {error.strerror}. {CURE}", final=True) from None
        if start != b"GGUF":
            raise StepError(f"{self.place} is not a GGUF model. {CURE}", final=True)
        return path
