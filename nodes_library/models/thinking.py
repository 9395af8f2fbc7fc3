"""Keeps a model's `<think>` text out of its answer, piece by piece."""

from typing import Literal, Protocol

OPEN, CLOSE = "<think>", "</think>"


class Screen(Protocol):
    """Where an answer is shown as it is written."""

    def stream(self, text: str) -> None: ...
    def restart_stream(self) -> None: ...


class AnswerText:
    """Collects an answer. Only a block at its very start is thinking: later on, the tag is ordinary text."""

    def __init__(self, screen: Screen | None) -> None:
        self.thought = False
        self._screen = screen
        self._state: Literal["start", "thinking", "after", "answer"] = "start"
        self._pieces: list[str] = []
        self._held = ""
        self._tail = ""
        self._may_close = True

    def add(self, piece: str) -> None:
        if self._state == "start":
            self._held += piece
            head = self._held.lstrip()
            if OPEN.startswith(head):
                return
            piece, self._held = self._held, ""
            self._state = "thinking" if head.startswith(OPEN) else "answer"
        if self._state == "answer" and self._may_close:
            # Some chat templates open the block themselves, so the model only writes its closing line.
            recent = self._tail + piece
            self._tail = recent[-len(CLOSE) :]
            before, closed, _ = recent.partition("\n" + CLOSE)
            self._may_close = OPEN not in before
            if closed and self._may_close:
                self.take_back()
                self._state, piece = "thinking", recent[len(before) :]
        if self._state == "thinking":
            self.thought, self._may_close = True, False
            before, closed, piece = (self._held + piece).partition(CLOSE)
            self._held = "" if closed else before[-len(CLOSE) :]
            if closed:
                self._state = "after"
        if self._state == "after" and (piece := piece.lstrip()):
            self._state = "answer"
        if self._state == "answer":
            self._show(piece)

    def take_back(self) -> None:
        if self._pieces and self._screen:
            self._screen.restart_stream()
        self._pieces.clear()

    def finish(self) -> str:
        if self._state == "start" and self._held:
            self._show(self._held)
        return _well_formed("".join(self._pieces))

    def _show(self, piece: str) -> None:
        self._pieces.append(piece)
        if self._screen:
            self._screen.stream(_well_formed(piece))


def _well_formed(text: str) -> str:
    """Joins the halves of a character that arrived in two pieces; a lone half could not be stored."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
