"""`flowloom serve`."""

import gc

import click


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), help="The port. By default 8501, or the next free one.")
@click.option("--host", default="127.0.0.1", help="The address. Any but this computer's own needs FLOWLOOM_PASSWORD.")
@click.option("--no-browser", is_flag=True, help="Do not open the page.")
def serve(port: int | None, host: str, no_browser: bool) -> None:
    """Start the page and the API."""
    # Nearly all that start-up makes is kept, so collecting it is a fifth of its time lost. The app turns this on again.
    gc.disable()
    from flowloom.server.listen import listen

    try:
        listen(host, port, open_browser=not no_browser)
    finally:
        gc.enable()


COMMANDS = [serve]
