"""`flowloom export`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from flowloom.cli.common import Refused, find_flow, with_studio

if TYPE_CHECKING:
    from flowloom.studio import Studio


@click.command()
@click.argument("flow")
@click.option("--to", "form", type=click.Choice(["yaml", "mermaid", "python"]), default="yaml", show_default=True)
@click.option("--out", type=click.Path(path_type=Path), help="The file to write. For python: a folder, or a .zip file.")
@click.option("--force", is_flag=True, help="Replace files that are there already and differ.")
def export(flow: str, form: str, out: Path | None, force: bool) -> None:
    """Write FLOW as a flow file with all that it needs, as a diagram, or as a Python project. No key is written.

    Without --out, a flow file or diagram is printed, and a project goes to a new folder named after the flow.
    """
    from builder.export.keys import REMOVED, removed_from
    from flowloom.exporting import file_stem, mermaid_text, python_files, python_notes
    from flowloom.transfer import bundle_text, parts_of

    async def work(studio: "Studio") -> None:
        found = find_flow(studio, flow)
        if form == "python":
            from builder.export.project import as_zip

            found.refuse_problems(studio)
            files, target = python_files(studio, found.document), out or Path(file_stem(found.document.get("name")))
            zipped = target.suffix.lower() == ".zip"
            _write({target: as_zip(files)} if zipped else {target / name: each for name, each in files.items()}, force)
            notes = [f"Wrote {target}. Its README.md says how to run it.", *python_notes(studio, found.document)]
        else:
            text = (bundle_text if form == "yaml" else mermaid_text)(studio, found.document).encode()
            _write({out: text}, force) if out and str(out) != "-" else click.echo(text, nl=False)
            places = removed_from(parts_of(studio, found.document)) if form == "yaml" else []
            notes = [f"A key was left out of {place}. {REMOVED} stands where it was." for place in places]
        for note in notes:
            click.echo(note, err=True)

    with_studio(work)


def _write(files: dict[Path, bytes], force: bool) -> None:
    """Writes nothing if that would lose what a file holds."""
    try:
        for path, content in files.items():
            if not force and path.is_file() and path.stat().st_size and path.read_bytes() != content:
                raise Refused(f"{path} is there already, with other content. Choose another --out, or add --force.")
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    except OSError as error:
        raise Refused(f"{error.filename or path} cannot be written: {error.strerror}. Choose another --out.") from None


COMMANDS = [export]
