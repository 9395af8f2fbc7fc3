"""What the commands share: the application, the FLOW argument, and errors as plain messages."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from flowloom.studio import Studio

T = TypeVar("T")

_FILE_ENDINGS = (".yaml", ".yml", ".json")


class Refused(click.ClickException):
    """Something given to the command cannot be read or has problems."""

    exit_code = 2

    def show(self, file: Any = None) -> None:
        click.echo(self.message, err=True)


@contextmanager
def as_messages() -> Iterator[None]:
    try:
        yield
    except (click.ClickException, click.exceptions.Exit):
        raise
    except Exception as error:
        from flowloom.studio import USER_ERRORS

        if isinstance(error, USER_ERRORS):
            raise Refused(str(error)) from None
        raise


def with_studio(work: "Callable[[Studio], Awaitable[T]]") -> T:
    from flowloom.config import load_config
    from flowloom.studio import Studio

    async def opened() -> T:
        studio = Studio(load_config())
        try:
            return await work(studio)
        finally:
            await studio.aclose()

    return asyncio.run(opened())


@dataclass(frozen=True)
class FlowArgument:
    key: str
    """What the flow's chats and runs are stored under."""
    document: dict[str, Any]
    source: bytes | None = None
    """The file's content, when it is a file."""

    def refuse_problems(self, studio: "Studio") -> None:
        from builder.checks import with_lines
        from builder.problems import FlowProblems

        if problems := studio.flows.problems(self.document):
            raise FlowProblems(with_lines(problems, self.source) if self.source else problems)


def read_file(path: str, most_bytes: int) -> bytes:
    """A file's content, or just enough of it to show that it is too big."""
    try:
        with click.open_file(path, "rb") as file:
            content: bytes = file.read(most_bytes + 1)
    except OSError as error:
        raise Refused(f"The file {path} cannot be read: {error.strerror}.") from None
    return content


def find_flow(studio: "Studio", flow: str) -> FlowArgument:
    """FLOW is a file, a saved flow's id or name, or gallery:NAME."""
    from os.path import isfile

    from builder.flow_file import read_flow
    from nodes_library import limits

    if isfile(flow) or (flow.lower().endswith(_FILE_ENDINGS) and not studio.flows.flow(flow)):
        source = read_file(flow, limits.FLOW_FILE_BYTES)
        return FlowArgument(f"file:{Path(flow).resolve()}", read_flow(source), source)
    saved = studio.flows.resolve(flow)
    return FlowArgument(saved.id, saved.document)
