"""Runs a flow without the application: as a LangGraph graph in any program, or on the terminal."""

from builder.engine.blocks import Fork, LoopState, finished, picked
from builder.engine.run import FlowState
from builder.standalone.steps import (
    END_OF_ROUND,
    NEXT_ROUND,
    branch,
    branches,
    each_item,
    empty_chain,
    for_each,
    group,
    repeat,
    step,
)
from builder.standalone.terminal import run_on_terminal
from builder.standalone.written import Flow

__all__ = [
    "END_OF_ROUND",
    "NEXT_ROUND",
    "Flow",
    "FlowState",
    "Fork",
    "LoopState",
    "branch",
    "branches",
    "each_item",
    "empty_chain",
    "finished",
    "for_each",
    "group",
    "picked",
    "repeat",
    "run_on_terminal",
    "step",
]
