"""The features of `load_flow`, in this process."""

import os
from functools import cache
from unittest.mock import patch

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from benchmarks.features.scene import Scene, Trials, fresh, timed
from flowloom import load_flow

_loaded = cache(load_flow)


def _send(flow_id: str, message: str, words: str) -> float:
    graph = _loaded(flow_id)
    return timed(lambda: words in str(graph.invoke({"input": message})["output"]))()


def python(scene: Scene) -> Trials:
    with patch.dict(os.environ, scene.settings):
        echo = load_flow(scene.echo)
        gated, chat = (load_flow(flow_id, checkpointer=InMemorySaver()) for flow_id in (scene.gated, scene.chat))

        def started() -> dict[str, dict[str, str]]:
            gated.invoke({"input": "x"}, thread := {"configurable": {"thread_id": fresh()}})
            return thread

        def stream() -> bool:
            events = echo.stream({"input": scene.essay}, stream_mode="custom")
            return "".join(event["text"] for event in events if event["type"] == "token") == scene.essay

        yield "Open a flow", timed(lambda: load_flow(scene.desk))
        yield from scene.runs(_send)
        yield "Approve", timed(lambda thread: gated.invoke(Command(resume=True), thread)["output"], started)
        long = {"configurable": {"thread_id": "long"}}
        for _ in range(scene.size["turns"]):
            chat.invoke({"input": fresh()}, long)
        yield "Go on with a chat", timed(lambda: chat.invoke({"input": "x"}, long)["output"] == "x")
        yield "Stream an answer", timed(stream)
