"""What makes one run differ from a plain run of its flow. It is stored with the run, so it holds when that resumes."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Origin = Literal["page", "api", "command", "link", "test", "rerun"]


class RunOptions(BaseModel):
    model_config = ConfigDict(frozen=True)

    origin: Origin = "api"
    files: list[dict[str, Any]] = []
    """What was attached to the message."""
    earlier: list[tuple[str, str]] = []
    """Messages and answers from before the chat's stored turns, as a client that keeps its own history sends them."""
    max_model_calls: int | None = None
    """A lower cap than the flow's own."""
    scratch_shop: bool = False
    """The run works on a fresh copy of the sample shop, which is thrown away."""
    pins: dict[str, Any] = {}
    """Step id to the output that the step gives without running."""
    only: str | None = None
    """The journal key of the one step to run, when it is tried alone."""
    parent: str | None = None
    """The run that this one was forked from."""
    fork: dict[str, Any] = {}
    """Where a rerun starts and what it changes, as `flowloom.debugging.forks.Fork`."""
