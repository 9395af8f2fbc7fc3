"""`python -m benchmarks [PART ...]` prints the figures of docs/performance.md, on a server with default settings."""

import sys
import tempfile
from pathlib import Path

from benchmarks.bare import bare
from benchmarks.echo import echo_model
from benchmarks.editor import editor
from benchmarks.footprint import command_line, footprint, memory
from benchmarks.runs import growth, reference
from tests.support.server import Server, model_settings

with (
    tempfile.TemporaryDirectory() as folder,
    echo_model() as model_url,
    Server(Path(folder) / "home", **model_settings(model_url, "echo-0")) as server,
):
    parts = {
        "footprint": footprint(server),
        "runs": reference(server, model_url),
        "bare": bare(model_url),
        "growth": growth(server),
        "editor": editor(server),
        "commands": command_line(server),
    }
    if unknown := set(sys.argv[1:]) - set(parts):
        sys.exit(f"There is no part '{unknown.pop()}'. Choose from: {', '.join(parts)}.")
    for part in sys.argv[1:] or parts:
        for name, number, unit in parts[part]:
            print(f"{name:<44}{number:>10,.1f} {unit}", flush=True)
    print(f"{'memory after all this':<44}{memory(server):>10,.1f} MiB")
