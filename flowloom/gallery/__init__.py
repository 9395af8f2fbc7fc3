"""The example flows that ship with Flowloom. Each runs as `gallery:NAME`."""

from functools import cache
from pathlib import Path

from builder.flow_file import read_flow
from builder.tree import Document

PREFIX = "gallery:"
FIRST = "instant-router"
"""The flow that a newcomer sees, as it needs no chat model."""

_FOLDER = Path(__file__).parent


@cache
def names() -> list[str]:
    return sorted((path.stem for path in _FOLDER.glob("*.yaml")), key=lambda name: (name != FIRST, name))


def example(name: str) -> Document | None:
    return read_flow((_FOLDER / f"{name}.yaml").read_bytes()) if name in names() else None
