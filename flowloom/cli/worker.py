"""`flowloom worker`."""

import asyncio
import signal
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

import click

from flowloom import collector
from flowloom.cli.common import Refused, with_studio

if TYPE_CHECKING:
    from flowloom.studio import Studio


@click.command()
@click.option("--concurrency", default=20, show_default=True, type=click.IntRange(1), help="How many runs at once.")
@click.option(
    "--grace",
    default=5.0,
    show_default=True,
    type=click.FloatRange(0),
    help="When told to stop, the seconds that runs get to end before they go back to the queue.",
)
def worker(concurrency: int, grace: float) -> None:
    """Take runs from the shared queue. It needs PostgreSQL and FLOWLOOM_QUEUE=true."""

    async def work(studio: "Studio") -> None:
        if not studio.config.queue:
            raise Refused("Set FLOWLOOM_QUEUE=true and a PostgreSQL FLOWLOOM_DATABASE_URL, here and for the server.")
        from flowloom.backups import unreadable_keys
        from flowloom.queue.worker import Worker

        if names := unreadable_keys(studio.database, studio.vault):
            cure = "Give the server and every worker the same FLOWLOOM_SECRET_KEY."
            click.echo(f"This worker cannot read the keys of: {', '.join(names)}. {cure}", err=True)
        import_module("builder.engine.compiler")
        await studio.warm_up()
        collector.settle()
        working = asyncio.create_task(
            Worker(studio).work(concurrency, grace, lambda: click.echo("The worker is ready.  (Ctrl+C stops it)"))
        )
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, working.cancel)
        with suppress(asyncio.CancelledError):
            await working

    with_studio(work)


COMMANDS = [worker]
