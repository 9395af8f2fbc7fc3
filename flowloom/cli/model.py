"""`flowloom model`: the built-in chat model."""

import os
from typing import TYPE_CHECKING

import click

from flowloom.cli.common import with_studio

if TYPE_CHECKING:
    from flowloom.studio import Studio


@click.group()
def model() -> None:
    """The built-in chat model, which runs on this computer with no key."""


@model.command()
@click.argument("source", required=False)
def use(source: str | None) -> None:
    """Download the built-in model and make it the default connection.

    SOURCE names another model: the path of a GGUF file, or owner/repo/file.gguf on Hugging Face.
    """
    from flowloom.connections import BUILTIN

    chosen = os.path.abspath(source) if source and os.path.isfile(source) else source

    async def work(studio: "Studio") -> None:
        click.echo(studio.builtin_model.status(chosen).text, err=True)
        studio.builtin_model.prepare(chosen, lambda status: click.echo(f"\r\x1b[K{status.text}", err=True, nl=False))
        studio.connections.use_builtin(chosen)
        studio.connections.make_default(BUILTIN)
        click.echo("\r\x1b[KThe built-in model is now the default connection.")

    with_studio(work)


COMMANDS = [model]
