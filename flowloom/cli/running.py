"""`flowloom run` and `flowloom resume`."""

import asyncio
import json
import sys
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

import click

from flowloom.cli.common import Refused, as_messages, find_flow, read_file, with_studio

if TYPE_CHECKING:
    from flowloom.results import OpenQuestion, RunResult
    from flowloom.studio import Studio

_json_option = click.option("--json", "as_json", is_flag=True, help="Print the whole result as one JSON object.")


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("flow")
@click.argument("message")
@_json_option
@click.option("--thread", metavar="NAME", help="The chat to go on with, or to start.")
@click.option("--input", "inputs", metavar="NAME=VALUE", multiple=True, help="A value for one of the flow's inputs.")
def run(flow: str, message: str, as_json: bool, thread: str | None, inputs: tuple[str, ...]) -> None:
    """Send MESSAGE to FLOW: a file, a saved flow's id or name, or gallery:NAME.

    A MESSAGE of - is read from standard input.
    """
    from flowloom.runner.options import RunOptions
    from nodes_library import limits

    async def start(studio: "Studio") -> str:
        if bare := [pair for pair in inputs if "=" not in pair]:
            raise Refused(f"Write --input {bare[0]}=VALUE.")
        found = find_flow(studio, flow)
        found.refuse_problems(studio)
        text = message
        if message == "-" and not sys.stdin.isatty():
            text = read_file("-", limits.MESSAGE_BYTES).decode(errors="surrogateescape").rstrip("\r\n") or message
        values = dict(pair.split("=", 1) for pair in inputs)
        return await studio.runs.start(
            found.key, text, document=found.document, thread=thread, inputs=values, options=RunOptions(origin="command")
        )

    _report(start, as_json)


@click.command()
@click.argument("run_id", metavar="RUN")
@click.option("--approve/--reject", "approved", default=None, help="Answer the run's oldest open question.")
@click.option("--value", metavar="TEXT", help="The reply to a question, or the edited value to approve.")
@click.option("--comment", metavar="TEXT", default="", help="A remark to go with the answer.")
@click.option("--question", metavar="ID", help="Which question to answer: its id, or its step's.")
@_json_option
def resume(
    run_id: str, approved: bool | None, value: str | None, comment: str, question: str | None, as_json: bool
) -> None:
    """Answer a waiting RUN, or go on with it after a failure, a stop or a crash."""
    from flowloom.results import edited_value
    from nodes_library.questions import Answer

    async def go_on(studio: "Studio") -> str:
        if approved is None and value is None:
            if comment or question:
                raise Refused("Add --approve, --reject or --value to say what the answer is.")
            await studio.runs.resume(run_id)
            return run_id
        result = studio.history.result(run_id)
        asked = next((each for each in result.waiting if question in (None, each.id, each.step)), None)
        if asked is None:
            which = f" '{question}'" if question else ""
            raise Refused(f"The run is {result.status} and has no open question{which}.")
        edited = None if value is None else edited_value(asked, value)
        await studio.runs.answer(
            run_id, asked.id, Answer(approved=approved is not False, value=edited, comment=comment)
        )
        return run_id

    _report(go_on, as_json)


def _report(begin: "Callable[[Studio], Awaitable[str]]", as_json: bool) -> None:
    async def work(studio: "Studio") -> "RunResult":
        run_id = await begin(studio)
        try:
            if sys.stderr.isatty():
                await _show_progress(studio, run_id)
            return await studio.runs.wait(run_id)
        except asyncio.CancelledError:
            await studio.runs.stop(run_id)
            return await studio.runs.wait(run_id)

    try:
        with as_messages():
            result = with_studio(work)
    except Refused as refusal:
        if as_json:
            usage = {"model_calls": 0, "input_tokens": 0, "output_tokens": 0}
            _print_json(
                {"run": None, "status": "failed", "output": None, "state": {}, "usage": usage, "error": refusal.message}
            )
        raise
    if as_json:
        _print_json(result.model_dump())
    else:
        _print_text(result)
    sys.exit(result.status == "failed")


async def _show_progress(studio: "Studio", run_id: str) -> None:
    async for events in studio.runs.watch(run_id):
        for event in events:
            if event["type"] in ("step", "end"):
                busy = f"{event['step']}: {event.get('progress', '…')}" if event.get("status") == "running" else ""
                click.echo(f"\r\x1b[K{busy[:78]}", err=True, nl=False)


def _print_json(value: Any) -> None:
    click.echo(json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace"))


def _print_text(result: "RunResult") -> None:
    from nodes_library.values import as_text

    for reply in result.replies:
        click.echo(reply, err=True)
    if result.status == "done":
        click.echo(as_text(result.output))
    for question in result.waiting:
        click.echo(_asking(result.run, question, several=len(result.waiting) > 1))
    if result.error:
        click.echo(result.error, err=True)
    if result.status in ("failed", "stopped"):
        click.echo(f"To go on from the last finished step: flowloom resume {result.run}", err=True)


def _asking(run_id: str, question: "OpenQuestion", *, several: bool) -> str:
    import shlex

    from nodes_library.values import as_text

    command = f"flowloom resume {run_id}" + (f" --question {shlex.quote(question.id)}" if several else "")
    if question.kind == "ask":
        return f"Step '{question.step}' asks: {question.message}\n  {command} --value REPLY"
    return f"Step '{question.step}' waits: {question.message}\n{as_text(question.value)}\n  {command} --approve"


COMMANDS = [run, resume]
