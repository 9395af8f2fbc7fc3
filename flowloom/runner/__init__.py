"""Starts, watches, stops and resumes runs. A run belongs to the process, not to a page or request."""

from nodes_library.errors import FlowloomError


class Overloaded(FlowloomError):
    """Too many runs are unfinished to take another. Nothing was stored."""

    def __init__(self, most: int, retry_after: int = 2) -> None:
        super().__init__(
            f"Flowloom is busy with {most:,} runs, which is its limit (FLOWLOOM_MAX_RUNS). Try again in a moment."
        )
        self.retry_after = retry_after
        """Seconds after which a new try makes sense."""
