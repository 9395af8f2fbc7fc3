"""The reference chains on LangGraph and ChatOpenAI alone, in this process, with no checkpoints, trace or server."""

import asyncio
from typing import Any, TypedDict

from langchain_openai import ChatOpenAI
from langgraph.graph import START, StateGraph
from pydantic import SecretStr

from benchmarks.runs import Figures, median_ms


class _State(TypedDict):
    text: Any


def bare(model_url: str) -> Figures:
    model = ChatOpenAI(base_url=model_url, api_key=SecretStr("none"), model="echo-0")

    async def ask(state: _State) -> _State:
        return {"text": (await model.ainvoke(state["text"])).content}

    async def fill(state: _State) -> _State:
        return {"text": f"{state['text']}"}

    with asyncio.Runner() as loop:
        for name, node, length in (("model1", ask, 1), ("model50", ask, 50), ("template50", fill, 50)):
            builder = StateGraph(_State).add_sequence([(f"n{n}", node) for n in range(length)])
            graph = builder.add_edge(START, "n0").compile()
            yield f"bare LangGraph {name}", median_ms(lambda g=graph: loop.run(g.ainvoke({"text": "x"})), 21), "ms"
        loop.run(model.root_async_client.close())
