"""`python graph.py "message"`: runs a flow's graph, and puts its questions to the person at the terminal."""

import json
import sys
from argparse import ArgumentParser
from itertools import count
from pathlib import Path
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from builder.graphs import Graph
from builder.standalone.graph import FlowFailed
from nodes_library.errors import FlowloomError
from nodes_library.values import as_text

_THREAD: RunnableConfig = {"configurable": {"thread_id": "terminal"}}
_FILES = Path("flowloom-files")
_RESULT = ("status", "output", "state", "usage", "error", "replies")
_CUT_OFF = "Yes does it again, no ends the run, and edit goes on with a result that you type."


def run_on_terminal(graph: Graph) -> None:
    """Exits with 1 if the run failed, and with 2 if it could not start."""
    parser = ArgumentParser(description="Send a message to the flow and print its answer.")
    parser.add_argument("message", nargs="?", help="leave it out to chat, one message a line")
    parser.add_argument("--input", metavar="NAME=VALUE", action="append", default=[], help="one of the flow's inputs")
    parser.add_argument("--json", action="store_true", help="print the whole result as one JSON object")
    given = parser.parse_args()
    for pair in given.input:
        if "=" not in pair:
            parser.error(f"write --input {pair}=VALUE")
    inputs = dict(pair.split("=", 1) for pair in given.input)
    graph = graph.copy({"checkpointer": InMemorySaver()})
    status = "done"
    try:
        for message in iter(lambda: _typed("> "), None) if given.message is None else [given.message]:
            status = _report(_send(graph, {"input": message, "inputs": inputs}), as_json=given.json)
    except (FlowloomError, OSError) as error:
        parser.exit(2, f"{error}\n")
    except KeyboardInterrupt:
        sys.exit(130)
    sys.exit(status in ("failed", "waiting"))


def _send(graph: Graph, given: Any) -> dict[str, Any]:
    while True:
        try:
            for event in graph.stream(given, _THREAD, stream_mode="custom"):
                if event["type"] == "reply" or (event["type"] == "progress" and sys.stderr.isatty()):
                    print(event["text"], file=sys.stderr)
        except FlowFailed:
            pass
        now = graph.get_state(_THREAD)
        if not now.interrupts:
            return dict(now.values)
        question = now.interrupts[0].value
        if (answer := _answer(question)) is None:
            return {**now.values, "error": f"Step '{question['step']}' got no answer, so the run did not go on."}
        given = Command(resume=answer)


def _answer(question: dict[str, Any]) -> dict[str, Any] | None:
    """None when the input has ended."""
    print(question["message"], file=sys.stderr)
    if question["kind"] == "ask":
        return None if (reply := _typed("Your reply: ")) is None else {"approved": True, "value": reply}
    value = question["value"]
    print(_CUT_OFF if question["kind"] == "cut_off" else as_text(value), file=sys.stderr)
    while (word := _typed("Approve? [y]es, [n]o or [e]dit: ")) is not None:
        word, _, comment = word.strip().partition(" ")
        if word.lower() in ("y", "yes", "n", "no"):
            return {"approved": word.lower() in ("y", "yes"), "comment": comment}
        if word.lower() in ("e", "edit") and (typed := _typed("New value: ")) is not None:
            try:
                return {"approved": True, "value": typed if isinstance(value, str | None) else json.loads(typed)}
            except ValueError:
                print("The new value must be JSON, like the one it replaces.", file=sys.stderr)
    return None


def _typed(prompt: str) -> str | None:
    print(prompt, end="", file=sys.stderr, flush=True)
    line = sys.stdin.readline()
    if not (line and sys.stdin.isatty()):
        print(file=sys.stderr)
    return line.rstrip("\r\n") if line else None


def _report(result: dict[str, Any], *, as_json: bool) -> str:
    if result["error"]:
        print(result["error"], file=sys.stderr)
    if as_json or result["status"] == "done":
        text = as_text({key: result[key] for key in _RESULT} if as_json else result["output"])
        # As UTF-8, because a pipe on Windows would otherwise refuse most of the world's letters.
        sys.stdout.buffer.write(f"{text}\n".encode(errors="backslashreplace"))
        sys.stdout.flush()
    for file in result["files"]:
        # In a folder of their own, because a model may have chosen the name.
        _FILES.mkdir(exist_ok=True)
        name = _FILES / file["name"]
        names = (name.with_stem(f"{name.stem} {number}") if number > 1 else name for number in count(1))
        path = next(path for path in names if not path.exists())
        path.write_bytes(file["content"])
        print(f"Saved {path}", file=sys.stderr)
    return str(result["status"])
