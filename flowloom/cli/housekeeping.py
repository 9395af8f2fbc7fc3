"""`flowloom backup`, `flowloom restore` and `flowloom prune`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from flowloom.cli.common import Refused, with_studio

if TYPE_CHECKING:
    from flowloom.studio import Studio


@click.command()
@click.argument("file", type=click.Path(), required=False)
@click.option(
    "--with-key", is_flag=True, help="Put the master key in too. Whoever has the file can then read all keys."
)
def backup(file: str | None, with_key: bool) -> None:
    """Save everything to FILE, also while Flowloom is running, and print its path.

    FILE may be a folder. Without it, the backup goes to the folder `backups` in the data folder.
    """
    from flowloom import backups
    from flowloom.config import load_config

    made = backups.back_up(load_config(), file, with_key=with_key)
    click.echo(made.file)
    if made.needs:
        cure = f"To use them elsewhere, keep {made.needs} too, or add --with-key."
        click.echo(f"Its keys are encrypted. {cure}", err=True)


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--key",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The secret.key of the Flowloom that made the backup, if that is another one.",
)
def restore(file: Path, key: Path | None) -> None:
    """Put the backup FILE in the place of everything, also while Flowloom is running.

    What was there is saved first, in the folder `backups` in the data folder.
    """
    from flowloom import backups
    from flowloom.config import load_config

    restored = backups.restore(load_config(), file, key)
    click.echo(f"Restored {file}. What was there before is in {restored.earlier}.")
    if restored.unreadable:
        cure = "Type them again on the Connections page, or restore with --key and the old secret.key."
        click.echo(f"The keys of {', '.join(restored.unreadable)} cannot be read here. {cure}", err=True)


@click.command()
@click.option("--days", type=click.IntRange(1), help="How many days of runs to keep. By default FLOWLOOM_KEEP_DAYS.")
def prune(days: int | None) -> None:
    """Remove old runs with their traces. Runs that are going on or waiting for a person stay."""
    from flowloom.housekeeping import Housekeeping

    async def work(studio: "Studio") -> int:
        if not (keep := days or studio.config.keep_days):
            raise Refused("Say how much to keep, as in --days 30, or set FLOWLOOM_KEEP_DAYS.")
        return await studio.part(Housekeeping).prune(keep)

    click.echo(f"Runs removed: {with_studio(work):,}")


COMMANDS = [backup, restore, prune]
