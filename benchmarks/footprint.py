"""Start time, memory and installed size."""

import time
from importlib.metadata import Distribution, distributions
from pathlib import Path
from typing import Any

import psutil

from benchmarks.runs import Figures
from tests.support.server import ROOT

_MIB = 2**20
_BLOCK = 512


def memory(server: Any) -> float:
    """MiB of the server and its children, shared pages counted once where the system can tell."""
    process = psutil.Process(server.process.pid)
    sizes = [each.memory_full_info() for each in (process, *process.children(recursive=True))]
    return float(sum(getattr(size, "pss", size.rss) for size in sizes)) / _MIB


def starting(server: Any) -> Figures:
    starts = []
    for _ in range(3):
        server.stop()
        began = time.perf_counter()
        server.start()
        starts.append(time.perf_counter() - began)
    yield "second start", sorted(starts)[1], "s"
    time.sleep(5)
    yield "idle memory", memory(server), "MiB"


def installed(packages: list[Distribution]) -> Figures:
    """The room that their files take on the disk, without bytecode, which only some installers make."""
    files = {Path(str(file.locate())) for each in packages for file in each.files or () if file.suffix != ".pyc"}
    size = sum(file.stat().st_blocks * _BLOCK for file in files if file.exists())
    yield "installed size", size / _MIB, f"MiB in {len(packages)} packages"


def footprint(server: Any) -> Figures:
    yield from starting(server)
    pinned = {line.partition("==")[0] for line in (ROOT / "requirements.txt").read_text().splitlines() if "==" in line}
    yield from installed([each for name in pinned for each in distributions(name=name)])
