"""`flowloom check`, `import` and `list`."""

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
    """Save the flow in FILE and print its id."""
    from builder.checks import with_lines
    from nodes_library import limits

    async def work(studio: "Studio") -> None:
        source = read_file(file, limits.FLOW_FILE_BYTES)
        saved = studio.flows.import_file(source)
        click.echo(saved.id)
        if problems := with_lines(studio.flows.problems(saved.document), source):
            click.echo("Saved, but it cannot run until these are put right:", err=True)
            click.echo("\n".join(map(str, problems)), err=True)

    with_studio(work)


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
