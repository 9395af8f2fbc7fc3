"""`flowloom run` and `flowloom resume`."""

import asyncio
import json
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from flowloom.cli.common import Refused, as_messages, find_flow, read_file, with_studio

if TYPE_CHECKING:
    from flowloom.results import OpenQuestion, RunResult
    from flowloom.studio import Studio

json_option = click.option("--json", "as_json", is_flag=True, help="Print the whole result as one JSON object.")
_FOLDER = Path("flowloom-files")
_QUIET_SECONDS = 1.0
_save_option = click.option(
    "--save-to",
    type=click.Path(file_okay=False, path_type=Path),
    default=_FOLDER,
    show_default=True,
    help="The folder for the files that the flow gives.",
)


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("flow")
@click.argument("message")
@json_option
@click.option("--thread", metavar="NAME", help="The chat to go on with, or to start.")
@click.option("--input", "inputs", metavar="NAME=VALUE", multiple=True, help="A value for one of the flow's inputs.")
@click.option("--file", "paths", metavar="PATH", multiple=True, help="A document or picture to attach.")
@_save_option
def run(
    flow: str,
    message: str,
    as_json: bool,
    thread: str | None,
    inputs: tuple[str, ...],
    paths: tuple[str, ...],
    save_to: Path,
) -> None:
    """Send MESSAGE to FLOW: a file, a saved flow's id or name, or gallery:NAME.

    A MESSAGE of - is read from standard input.
    """
    from flowloom.documents import Files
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
        files = studio.part(Files).attach([(read_file(path, limits.UPLOAD_BYTES), path) for path in paths])
        options = RunOptions(origin="command", files=files)
        return await studio.runs.start(
            found.key, text, document=found.document, thread=thread, inputs=values, options=options
        )

    report(start, as_json, save_to)


@click.command()
@click.argument("run_id", metavar="RUN")
@click.option("--approve/--reject", "approved", default=None, help="Answer the run's oldest open question.")
@click.option("--value", metavar="TEXT", help="The reply to a question, or the edited value to approve.")
@click.option("--comment", metavar="TEXT", default="", help="A remark to go with the answer.")
@click.option("--question", metavar="ID", help="Which question to answer: its id, or its step's.")
@json_option
@_save_option
def resume(
    run_id: str,
    approved: bool | None,
    value: str | None,
    comment: str,
    question: str | None,
    as_json: bool,
    save_to: Path,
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

    report(go_on, as_json, save_to)


def report(begin: "Callable[[Studio], Awaitable[str]]", as_json: bool, save_to: Path = _FOLDER) -> None:
    async def work(studio: "Studio") -> "RunResult":
        result = await finished(studio)
        for file in result.files:
            file["path"] = _save(studio, file["file"], save_to)
        return result

    async def finished(studio: "Studio") -> "RunResult":
        run_id = await begin(studio)
        telling = asyncio.create_task(_tell_if_queued(studio, run_id))
        try:
            if sys.stderr.isatty():
                await _show_progress(studio, run_id)
            return await studio.runs.wait(run_id)
        except asyncio.CancelledError:
            await studio.runs.stop(run_id)
            return await studio.runs.wait(run_id)
        finally:
            telling.cancel()

    try:
        with as_messages():
            result = with_studio(work)
    except Refused as refusal:
        if as_json:
            usage = {"model_calls": 0, "input_tokens": 0, "output_tokens": 0}
            print_json(
                {"run": None, "status": "failed", "output": None, "state": {}, "usage": usage, "error": refusal.message}
            )
        raise
    if as_json:
        print_json(result.model_dump())
    else:
        _print_text(result)
    sys.exit(result.status == "failed")


def _save(studio: "Studio", file_id: str, folder: Path) -> str | None:
    """Never over another file. A failure is reported, and does not cost the run's answer."""
    from flowloom.documents import Files
    from flowloom.studio import USER_ERRORS

    try:
        files = studio.part(Files)
        name = Path(files.get(file_id).name)
        folder.mkdir(parents=True, exist_ok=True)
        paths = (folder / (name.with_stem(f"{name.stem} ({n})") if n > 1 else name) for n in count(1))
        path = next(path for path in paths if not path.exists())
        with path.open("xb") as file:
            file.write(files.content(file_id))
    except OSError as error:
        click.echo(f"A file cannot be saved in {folder}: {error.strerror}. Choose another with --save-to.", err=True)
    except USER_ERRORS as error:
        click.echo(str(error), err=True)
    else:
        return str(path)
    return None


async def _tell_if_queued(studio: "Studio", run_id: str) -> None:
    from storage.database import StorageError

    await asyncio.sleep(_QUIET_SECONDS)
    with suppress(StorageError):
        if studio.config.queue and (await studio.database.call(studio.runs.picture, run_id)).queued:
            click.echo("Waiting for a worker. If none is running, start one with `flowloom worker`.", err=True)


async def _show_progress(studio: "Studio", run_id: str) -> None:
    async for events in studio.runs.watch(run_id):
        for event in events:
            if event["type"] in ("step", "end"):
                busy = f"{event['step']}: {event.get('progress', '…')}" if event.get("status") == "running" else ""
                click.echo(f"\r\x1b[K{busy[:78]}", err=True, nl=False)


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace"))


def _print_text(result: "RunResult") -> None:
    from nodes_library.documents.answers import in_words
    from nodes_library.values import as_text

    for reply in result.replies:
        click.echo(in_words(reply), err=True)
    if result.status == "done":
        click.echo(as_text(in_words(result.output)), nl=bool(in_words(result.output) != "" or not result.output))
    for file in result.files:
        if file["path"]:
            click.echo(f"Saved {file['path']}", err=True)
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
    if question.kind == "cut_off":
        ways = {"--approve": "Do it again", "--value RESULT": "Go on without repeating it", "--reject": "End the run"}
        choices = "".join(f"\n  {does}: {command} {option}" for option, does in ways.items())
        return f"Step '{question.step}' waits: {question.message}{choices}"
    return f"Step '{question.step}' waits: {question.message}\n{as_text(question.value)}\n  {command} --approve"


COMMANDS = [run, resume]
