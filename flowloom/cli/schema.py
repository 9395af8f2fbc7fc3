"""`flowloom schema` and `flowloom describe`: two ways to have a flow file written for you."""

import json
from typing import TYPE_CHECKING

import click

from flowloom.cli.common import find_flow, with_studio

if TYPE_CHECKING:
    from flowloom.describe.proposal import Proposal
    from flowloom.studio import Studio


@click.command()
def schema() -> None:
    """Print the JSON Schema of flow files, with the node types of installed plugins."""
    from builder.schema import flow_schema
    from nodes_library.plugins import node_types

    click.echo(json.dumps(flow_schema(node_types().values()), indent=2))


@click.command()
@click.argument("text")
@click.option("--flow", metavar="FLOW", help="Change this file, saved flow or gallery:NAME instead of starting anew.")
@click.option("--connection", metavar="NAME", help="The connection to ask, instead of the default one.")
def describe(text: str, flow: str | None, connection: str | None) -> None:
    """Have the connected model write the flow that TEXT describes, and print it as YAML. Nothing is saved or run."""
    from builder.checks import with_lines
    from builder.flow_file import write_yaml
    from builder.problems import FlowProblems
    from flowloom.describe.describer import Describer

    async def work(studio: "Studio") -> "Proposal":
        base = find_flow(studio, flow).document if flow else None
        return await studio.part(Describer).propose(text, base, connection=connection)

    proposal = with_studio(work)
    click.echo(written := write_yaml(proposal.document), nl=False)
    for call in proposal.calls:
        click.echo(f"Calls {call.host}: {', '.join(call.steps)}", err=True)
    for part in proposal.put_back:
        click.echo(f"Kept as it was, since this Flowloom does not know it: {part}", err=True)
    if proposal.problems:
        raise FlowProblems(with_lines(proposal.problems, written))


COMMANDS = [schema, describe]
