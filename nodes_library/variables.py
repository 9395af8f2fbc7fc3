"""Environment variables, with those of a `.env` file behind them."""

import os
from pathlib import Path

from dotenv import dotenv_values

from nodes_library.errors import FlowloomError


class Variables:
    def __init__(self, file: Path | None) -> None:
        try:
            self._in_file = dotenv_values(file, encoding="utf-8-sig", interpolate=False) if file else {}
        except UnicodeDecodeError:
            raise FlowloomError(f"The file {file} cannot be read as text. Save it as UTF-8.") from None

    def get(self, name: str) -> str:
        return os.environ.get(name) or self._in_file.get(name) or ""

    def key(self, name: str, beside: str) -> str:
        """A key goes only to the address that was given `beside` it, never to one from the other source."""
        for source in (os.environ, self._in_file):
            if source.get(beside):
                return (source.get(name) or "").strip()
        return self.get(name).strip()
