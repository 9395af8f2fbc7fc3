"""`flowloom key` and `flowloom link`, for servers on which nobody opens the page."""

from typing import TYPE_CHECKING, Any

import click

from flowloom.cli.common import with_studio

if TYPE_CHECKING:
    from flowloom.studio import Studio


@click.group()
def key() -> None:
    """Make, list and revoke API keys."""


@key.command("create")
@click.argument("name")
@click.option("--flow", help="Limit the key to this saved flow.")
def create_key(name: str, flow: str | None) -> None:
    """Print a new key, for the only time. NAME says what it is for."""
    from flowloom.sharing.keys import Keys

    async def work(studio: "Studio") -> str:
        return studio.part(Keys).create(name, None if flow is None else studio.flows.resolve(flow).id)

    click.echo(with_studio(work))


@key.command("list")
def list_keys() -> None:
    """List each key's id, last characters, reach and name."""
    from flowloom.sharing.keys import Keys

    async def work(studio: "Studio") -> None:
        for each in studio.part(Keys).all():
            click.echo(f"{each.id}  ...{each.ending}  {each.flow or 'all flows':12}  {each.name}")

    with_studio(work)


@key.command("revoke")
@click.argument("key_id")
def revoke_key(key_id: str) -> None:
    """Make the key with this id stop working."""
    from flowloom.sharing.keys import Keys

    async def work(studio: "Studio") -> None:
        studio.part(Keys).revoke(key_id)

    with_studio(work)


@click.group()
def link() -> None:
    """Publish flows as chat pages, and list and revoke their links."""


@link.command("create")
@click.argument("flow")
@click.option("--show-canvas", is_flag=True, help="Visitors watch the steps light up.")
@click.option("--show-details", is_flag=True, help="Visitors see prompts, state and errors.")
@click.option("--offer-file", is_flag=True, help="Visitors can download the flow file.")
@click.option("--visitors-approve", is_flag=True, help="Visitors answer the approvals of their own runs.")
@click.option("--messages-per-minute", type=int, help="For all visitors together.")
@click.option("--model-calls-per-message", type=int, help="A run that needs more fails.")
@click.option("--model-calls-per-day", type=int, help="For all visitors together.")
def create_link(flow: str, **given: Any) -> None:
    """Publish the saved FLOW as it is now, and print the link's path. Put the server's address before it."""
    from pydantic import ValidationError

    from builder.problems import explain
    from flowloom.sharing.links import Links, Rules

    try:
        rules = Rules(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        raise click.UsageError(" ".join(sentence for _, sentence in explain(error, Rules))) from None

    async def work(studio: "Studio") -> str:
        return studio.part(Links).publish(studio.flows.resolve(flow).id, rules).path

    click.echo(with_studio(work))


@link.command("list")
def list_links() -> None:
    """List each link's id, path and flow."""
    from flowloom.sharing.links import Links

    async def work(studio: "Studio") -> None:
        for each in studio.part(Links).of():
            click.echo(f"{each.id}  {each.path}  {studio.flows.get(each.flow).name}")

    with_studio(work)


@link.command("revoke")
@click.argument("link_id")
def revoke_link(link_id: str) -> None:
    """Make the link with this id stop working."""
    from flowloom.sharing.links import Links

    async def work(studio: "Studio") -> None:
        studio.part(Links).revoke(link_id)

    with_studio(work)


COMMANDS = [key, link]
