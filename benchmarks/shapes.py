"""The flows that are timed."""

from typing import Any

from tests.support.harness import flow, group, llm, text

Document = dict[str, Any]


def _model(name: str, milliseconds: int = 0) -> Document:
    step: Document = llm(name, "{{ previous }}", model=f"echo-{milliseconds}")
    return step


def models(length: int) -> Document:
    return dict(flow(*(_model(f"m{n}") for n in range(length))))


def templates(length: int) -> Document:
    return dict(flow(*(text(f"t{n}", "{{ previous }}") for n in range(length))))


def joined(**branches: list[Document]) -> Document:
    return dict(flow(group("all", **branches), text("join", "Got {{ all }}")))


def mapped(items: int) -> Document:
    each = {
        "id": "each",
        "type": "for_each",
        "items": list(range(items)),
        "steps": [text("t", "{{ item }} {{ input }}")],
    }
    return dict(flow(each))


def looped(rounds: int) -> Document:
    return dict(flow({"id": "loop", "type": "repeat", "max_rounds": rounds, "steps": [text("t", "{{ previous }}")]}))


REFERENCE: dict[str, tuple[Document, int]] = {
    "model1": (models(1), 1),
    "model50": (models(50), 50),
    "template50": (templates(50), 0),
    "parallel8": (joined(**{f"b{n}": [_model(f"m{n}", 500)] for n in range(8)}), 8),
    "uneven": (joined(short=[_model(f"m{n}", 300) for n in range(3)], long=[_model("slow", 900)]), 4),
}
"""Each flow with the number of model calls that it must make."""
