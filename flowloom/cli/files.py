"""`flowloom check`, `import` and `list`."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from flowloom.cli.common import find_flow, read_file, with_studio

if TYPE_CHECKING:
    from flowloom.studio import Studio


@click.command()
@click.argument("flow")
def check(flow: str) -> None:
    """List every problem in FLOW, with its step and line. Nothing is run."""

    async def work(studio: "Studio") -> None:
        find_flow(studio, flow).refuse_problems(studio)

    with_studio(work)
    click.echo("No problems found.")


@click.command("import")
@click.argument("file")
def import_(file: str) -> None:
    """Save the flow in FILE, with the flows and tools that it includes, and print its id.

    What it calls, adds and still needs goes to standard error.
    """
    from flowloom.transfer import read_upload
    from nodes_library import limits

    async def work(studio: "Studio") -> None:
        upload = read_upload(studio, read_file(file, limits.FLOW_FILE_BYTES))
        _tell(upload.summary())
        click.echo(upload.save().id)
        if upload.problems:
            click.echo("Saved, but it cannot run until these are put right:", err=True)
            _tell(map(str, upload.problems))

    with_studio(work)


def _tell(lines: Iterable[str]) -> None:
    """Without control codes, with which a file could wipe the lines above from the terminal."""
    for line in lines:
        click.echo(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line), err=True)


@click.command("list")
@click.argument("words", default="")
def list_(words: str) -> None:
    """List the saved flows, or those whose name or description has WORDS, and the gallery."""
    from flowloom import gallery

    async def work(studio: "Studio") -> None:
        for saved in studio.flows.search(words):
            click.echo(f"{saved.id}  {saved.name}")
        for name in gallery.names():
            if words.casefold() in name:
                click.echo(gallery.PREFIX + name)

    with_studio(work)


COMMANDS = [check, import_, list_]
