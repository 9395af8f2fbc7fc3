"""Start time, memory and installed size."""

import os
import time
from importlib.metadata import PackageNotFoundError, distribution
from typing import Any

import psutil

from benchmarks.runs import Figures
from tests.support.server import ROOT

_MIB = 2**20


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


def footprint(server: Any) -> Figures:
    yield from starting(server)
    size = packages = 0
    for line in (ROOT / "requirements.txt").read_text().splitlines():
        try:
            files = distribution(line.partition("==")[0]).files if "==" in line else None
        except PackageNotFoundError:
            continue
        packages += files is not None
        size += sum(os.path.getsize(file.locate()) for file in files or () if os.path.exists(file.locate()))
    yield "installed size", size / _MIB, f"MiB in {packages} packages"
