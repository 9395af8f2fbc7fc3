"""What every kind of router is given, and what it decides."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Option:
    """A branch, as a router by meaning or by model sees it."""

    name: str
    description: str = ""
    examples: list[str] = field(default_factory=list)
    otherwise: bool = False


@dataclass(frozen=True)
class Route:
    picked: dict[str, Any]
    """Branch name to what that branch is given. Empty when nothing fits."""
    why: str
    scores: dict[str, float] = field(default_factory=dict)
    unsure: bool = False
