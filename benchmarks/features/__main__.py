"""Prints the table of features in docs/performance.md.

python -m benchmarks.features [INTERFACE ...] [--only WORDS] [--times N]
"""

import argparse
import statistics
import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.echo import echo_model
from benchmarks.features.api import api
from benchmarks.features.commands import commands
from benchmarks.features.page import page
from benchmarks.features.python import python
from benchmarks.features.scene import Scene

_INTERFACES = {"page": page, "api": api, "python": python, "commands": commands}


def main(interfaces: list[str], only: str, times: int) -> None:
    table: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for scale in (1, 10):
        with TemporaryDirectory() as folder, echo_model() as url, Scene(Path(folder), url, scale) as scene:
            scene.fill()
            for interface in interfaces:
                for feature, trial in _INTERFACES[interface](scene):
                    if only.casefold() in feature.casefold():
                        first, *later = (trial() * 1000 for _ in range(1 + times))
                        table[feature][interface].append(usual := f"{statistics.median(later):,.0f}")
                        print(
                            f"{scale:>2}× {interface:<9}{feature:<28}{usual:>7} ms, at first {first:,.0f}",
                            file=sys.stderr,
                        )
    print(f"| Feature | {' | '.join(interfaces)} |\n{'|---' * (1 + len(interfaces))}|")
    for feature, row in table.items():
        print(f"| {feature} | {' | '.join(' / '.join(row[interface]) for interface in interfaces)} |")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("interfaces", nargs="*", default=list(_INTERFACES), help=f"Of: {', '.join(_INTERFACES)}.")
parser.add_argument("--only", default="", help="Only features with these words in their name.")
parser.add_argument("--times", type=int, default=3, help="Of how many uses, after a first, the median is taken.")
main(**vars(parser.parse_args()))
