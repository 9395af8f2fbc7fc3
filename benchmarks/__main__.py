"""`python -m benchmarks [PART ...]` prints the figures of docs/performance.md, on a server with default settings."""

import sys
import tempfile
from pathlib import Path

from benchmarks.bare import bare
from benchmarks.echo import echo_model
from benchmarks.editor import editor
from benchmarks.footprint import footprint, memory
from benchmarks.growth import growth
from benchmarks.runs import runs, show
from tests.support.server import Server, model_settings

with (
    tempfile.TemporaryDirectory() as folder,
    echo_model() as model_url,
    Server(Path(folder) / "home", **model_settings(model_url, "echo-0")) as server,
):
    parts = {
        "footprint": footprint(server),
        "runs": runs(server, model_url),
        "bare": bare(model_url),
        "growth": growth(server),
        "editor": editor(server),
    }
    if unknown := set(sys.argv[1:]) - set(parts):
        sys.exit(f"There is no part '{unknown.pop()}'. Choose from: {', '.join(parts)}.")
    for part in sys.argv[1:] or parts:
        show(parts[part])
    print(f"{'memory after all this':<44}{memory(server):>10,.1f} MiB")
