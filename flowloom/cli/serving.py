"""`flowloom serve`."""

import click


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), help="The port. By default 8501, or the next free one.")
@click.option("--host", default="127.0.0.1", help="The address. Any but this computer's own needs FLOWLOOM_PASSWORD.")
@click.option("--no-browser", is_flag=True, help="Do not open the page.")
def serve(port: int | None, host: str, no_browser: bool) -> None:
    """Start the page and the API."""
    from flowloom.server.listen import listen

    listen(host, port, open_browser=not no_browser)


COMMANDS = [serve]
