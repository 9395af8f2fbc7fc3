"""The `flowloom` command. Commands import what they need when they run, so that `--help` is instant."""

from typing import Any

import click

from flowloom.cli import files, model, running, serving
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
    if context.invoked_subcommand is None:
        context.invoke(serving.serve, **options)


for _command in (serving.serve, running.run, running.resume, files.check, files.import_, files.list_, model.model):
    main.add_command(_command)
