"""Finds the steps whose text, as a model writes it, is the flow's answer."""

import re
from collections.abc import Iterator
from functools import lru_cache

from builder.engine.program import Program
from builder.engine.run import SUBFLOW
from builder.outline import Place
from nodes_library.node import Node
from nodes_library.nodes.agent import Agent
from nodes_library.nodes.end import End
from nodes_library.nodes.flow import SubFlow
from nodes_library.nodes.llm import Llm
from nodes_library.nodes.parallel import Parallel
from nodes_library.nodes.template import Text

_LONE_NAME = re.compile(r"\{\{\s*(\w+)\s*\}\}")


@lru_cache(64)
def answer_steps(program: Program) -> dict[str, bool]:
    """Their journal keys, each with whether its text is final. An agent's may be talk before a tool call."""
    return dict(_in_chain(program, program.plan.chain, "", gives_answer=True, final=True))


def _in_chain(
    program: Program, chain: list[Place], base: str, *, gives_answer: bool, final: bool
) -> Iterator[tuple[str, bool]]:
    """Walks backwards. `gives_answer` says whether the output of the step at hand reaches the end unchanged."""
    for place in reversed(chain):
        node = program.plan.nodes[place]
        before = chain[place.position - 1].id if place.position else None
        sure = final and node.fallback is None and not node.retries
        if isinstance(node, End):
            gives_answer = _hands_on(node.text, before)
            continue
        if isinstance(node, Parallel) and node.picks_one:
            for branch in place.chains.values():
                yield from _in_chain(program, branch, base, gives_answer=gives_answer, final=sure)
        elif gives_answer and isinstance(node, SubFlow):
            inner = program.included(node.flow)
            yield from _in_chain(inner, inner.plan.chain, f"{base}{place.id}{SUBFLOW}/", gives_answer=True, final=sure)
        elif gives_answer and isinstance(node, Llm) and not node.fields:
            may_restart = node.fallback_model or node.fallback_connection or (isinstance(node, Agent) and node.tools)
            yield base + place.id, sure and not may_restart
        gives_answer = gives_answer and _changes_nothing(node, before)


def _changes_nothing(node: Node, before: str | None) -> bool:
    # An approval passes on too, but what it holds back must not be shown.
    return _hands_on(node.text, before) if isinstance(node, Text) else node.type_name in ("set", "reply")


def _hands_on(template: str, before: str | None) -> bool:
    return bool((name := _LONE_NAME.fullmatch(template)) and name[1] in ("previous", before))
