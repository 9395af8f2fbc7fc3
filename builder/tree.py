"""Walks a flow document: plain JSON, exactly as in the flow file."""

from collections.abc import Iterator
from typing import Any

Document = dict[str, Any]
StepData = dict[str, Any]
Path = tuple[str | int, ...]
"""The keys and indexes that lead to a value."""


def chains(step: StepData) -> Iterator[tuple[Path, list[Any]]]:
    """The chains directly inside a step or document, in drawn order, each with its path from there."""
    for key in ("steps", "between"):
        if isinstance(step.get(key), list):
            yield (key,), step[key]
    if isinstance(step.get("branches"), list):
        for index, branch in enumerate(step["branches"]):
            if isinstance(branch, dict) and isinstance(branch.get("steps"), list):
                yield ("branches", index, "steps"), branch["steps"]


def walk_paths(owner: StepData, start: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Everything in the chains inside a document or step, with its path. A block comes before its own steps."""
    for path, chain in chains(owner):
        for index, step in enumerate(chain):
            here = (*start, *path, index)
            yield here, step
            if isinstance(step, dict):
                yield from walk_paths(step, here)


def walk(owner: StepData) -> Iterator[StepData]:
    """Every step inside a document or step."""
    return (step for _, step in walk_paths(owner) if isinstance(step, dict))


def find(document: Document, step_id: str) -> StepData | None:
    return next((step for step in walk(document) if step.get("id") == step_id), None)


def depth(path: Path) -> int:
    """How many blocks are around the step at this path."""
    return sum(key in ("steps", "between") for key in path) - 1
