"""Start time, memory, installed size, and the command line."""

import os
import subprocess
import time
from importlib.metadata import PackageNotFoundError, distribution
from typing import Any

import psutil

from benchmarks.runs import Figures, median_ms
from tests.support.server import FLOWLOOM, ROOT

_MIB = 2**20


def memory(server: Any) -> float:
    """MiB of the server and its children, shared pages counted once where the system can tell."""
    process = psutil.Process(server.process.pid)
    sizes = [each.memory_full_info() for each in (process, *process.children(recursive=True))]
    return float(sum(getattr(size, "pss", size.rss) for size in sizes)) / _MIB


def footprint(server: Any) -> Figures:
    starts = []
    for _ in range(3):
        server.stop()
        began = time.perf_counter()
        server.start()
        starts.append(time.perf_counter() - began)
    yield "second start", sorted(starts)[1], "s"
    time.sleep(5)
    yield "idle memory", memory(server), "MiB"
    size = packages = 0
    for line in (ROOT / "requirements.txt").read_text().splitlines():
        try:
            files = distribution(line.partition("==")[0]).files if "==" in line else None
        except PackageNotFoundError:
            continue
        packages += files is not None
        size += sum(os.path.getsize(file.locate()) for file in files or () if os.path.exists(file.locate()))
    yield "installed size", size / _MIB, f"MiB in {packages} packages"


def command_line(server: Any) -> Figures:
    for arguments in (["check", "gallery:shop-desk"], ["run", "gallery:instant-router", "Where is my parcel?"]):

        def call(arguments: list[str] = arguments) -> None:
            subprocess.run([*FLOWLOOM, *arguments], env=os.environ | server.settings, check=True, capture_output=True)

        yield f"flowloom {' '.join(arguments[:2])}", median_ms(call, 3) / 1000, "s"
