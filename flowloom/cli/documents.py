"""`flowloom documents`: collections of documents, and searching them."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from flowloom.cli.common import Refused, read_file, with_studio

if TYPE_CHECKING:
    from flowloom.documents.collections import Collections
    from flowloom.studio import Studio


def _collections(studio: "Studio") -> "Collections":
    from flowloom.documents.collections import Collections

    return studio.part(Collections)


def _say(text: str) -> None:
    if sys.stderr.isatty():
        click.echo(f"\r\x1b[K{text[:78]}", err=True, nl=False)


@click.group()
def documents() -> None:
    """Collections of documents, for the search step and for agents."""


@documents.command()
@click.argument("collection")
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def add(collection: str, paths: tuple[Path, ...]) -> None:
    """Add files, or the documents in folders, to COLLECTION, which is made if it is new.

    A file takes the place of one with the same name. One that cannot be read is reported, and the others are added.
    """
    from nodes_library import limits
    from nodes_library.documents.files import safe_name
    from nodes_library.documents.opening import BadFile

    async def work(studio: "Studio") -> int:
        library, refused = _collections(studio), 0
        found = list(_documents_in(paths))
        if not found:
            raise Refused("There are no documents there. Give PDF, Word, text, Markdown, CSV or xlsx files.")
        name = library.known_as(collection) or await library.create(collection)
        added: dict[str, Path] = {}
        for path, called in found:
            try:
                if (other := added.setdefault(safe_name(called), path)) != path:
                    raise BadFile(str(path), f"has the same name as {other}. Rename one.")
                await library.add(name, read_file(str(path), limits.UPLOAD_BYTES), called)
                click.echo(f"Added {called}")
            except (BadFile, Refused) as error:
                click.echo(str(error), err=True)
                refused += 1
        await library.wait(await library.catch_up(name), _say)
        _say("")
        if problem := library.problem():
            click.echo(f"For now it can be searched by keywords only. {problem}", err=True)
        return refused

    sys.exit(2 if with_studio(work) else 0)


def _documents_in(paths: tuple[Path, ...]) -> Iterator[tuple[Path, str]]:
    """Each file with its name in the collection, which starts with the folders that it was found in."""
    from nodes_library.documents.readers import PICTURES, TYPES, ending_of

    for path in paths:
        if not path.is_dir():
            yield path, path.name
        for inner in sorted(path.rglob("*")):
            parts = inner.relative_to(path).parts
            hidden = any(part.startswith((".", "~$")) for part in parts)
            if inner.is_file() and not hidden and ending_of(inner.name) in TYPES.keys() - PICTURES.keys():
                yield inner, " - ".join(parts)


@documents.command("list")
@click.argument("collection", required=False)
def list_(collection: str | None) -> None:
    """List the collections, or the documents in COLLECTION."""

    async def work(studio: "Studio") -> list[str]:
        if collection is None:
            return studio.flows.collections()
        return [document.name for document in (await _collections(studio).index(collection)).documents]

    for name in with_studio(work):
        click.echo(name)


@documents.command()
@click.argument("collection")
@click.argument("question")
@click.option("--passages", type=click.IntRange(1, 50), default=4, help="How many to print at most.")
@click.option("--json", "as_json", is_flag=True, help="Print the passages as a JSON list.")
def search(collection: str, question: str, passages: int, as_json: bool) -> None:
    """Print the passages of COLLECTION that fit QUESTION, each with its file and page."""
    hits, remark = with_studio(lambda studio: _collections(studio).find(collection, question, passages, _say))
    _say("")
    if remark:
        click.echo(remark, err=True)
    if as_json:
        click.echo(json.dumps(hits, ensure_ascii=False).encode())
    else:
        click.echo("\n\n".join(f"[{hit['source']}]\n{hit['text']}" for hit in hits) or "Nothing fits.")


@documents.command()
@click.argument("collection")
@click.argument("names", nargs=-1, required=True)
def remove(collection: str, names: tuple[str, ...]) -> None:
    """Take the documents with these NAMES out of COLLECTION."""

    async def work(studio: "Studio") -> None:
        for name in names:
            await _collections(studio).remove(collection, name)

    with_studio(work)


@documents.command()
@click.argument("collection")
@click.confirmation_option(prompt="Delete the collection and its documents for good?")
def delete(collection: str) -> None:
    """Delete COLLECTION, its documents and its tool."""
    with_studio(lambda studio: _collections(studio).delete(collection))


COMMANDS = [documents]
