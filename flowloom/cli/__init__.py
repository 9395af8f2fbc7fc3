"""The `flowloom` command. Commands import what they need when they run, so that `--help` is instant.

Each module of this package lists its commands in `COMMANDS`.
"""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import click

from flowloom import collector
from flowloom.cli import serving
from flowloom.cli.common import as_messages


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        with as_messages():
            return super().invoke(ctx)


@click.group(cls=_Commands, invoke_without_command=True, params=list(serving.serve.params))
@click.version_option(package_name="flowloom")
@click.pass_context
def main(context: click.Context, /, **options: Any) -> None:
    """Build and run LangGraph agent flows. With no command, it starts the page and the API."""
    collector.hold_back()
    if context.invoked_subcommand is None:
        context.invoke(serving.serve, **options)


for _module in iter_modules(__path__):
    for _command in getattr(import_module(f"{__name__}.{_module.name}"), "COMMANDS", ()):
        main.add_command(_command)
