"""`flowloom test`."""

import asyncio
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING
from unicodedata import east_asian_width

import click

from flowloom.cli.common import Refused, as_messages, find_flow, read_file, with_studio
from flowloom.cli.running import print_json

if TYPE_CHECKING:
    from flowloom.studio import Studio
    from flowloom.test_sets.report import Matrix, Report
    from flowloom.test_sets.running import Running

_MOST_FAILURES = 30
_MOST_LABELS = 12


@click.command()
@click.argument("flow")
@click.argument("cases")
@click.option("--json", "as_json", is_flag=True, help="Print the score and every row as one JSON object.")
@click.option("--at-once", type=click.IntRange(1, 100), metavar="N", help="How many rows run at the same time.")
def test(flow: str, cases: str, as_json: bool, at_once: int | None) -> None:
    """Run the messages in CASES, a CSV or xlsx file, through FLOW, and check what comes out.

    The columns are input, and any of branch, contains, equals and criterion.
    The exit status is 1 if a row fails, and 2 if FLOW or CASES cannot be used.
    """
    from builder.plan import Plan
    from flowloom.test_sets.report import Report
    from flowloom.test_sets.running import AT_ONCE
    from flowloom.test_sets.table import read_cases
    from flowloom.test_sets.trials import Trials
    from nodes_library import limits

    async def work(studio: "Studio") -> Report:
        found = find_flow(studio, flow)
        found.refuse_problems(studio)
        table = read_cases(read_file(cases, limits.UPLOAD_BYTES), cases, Plan(found.document).header)
        if table.left_out:
            click.echo(_printable(f"These columns are not checked: {', '.join(table.left_out)}."), err=True)
        trials = studio.part(Trials)
        running = await trials.start_rows(found.key, table.rows, document=found.document, at_once=at_once or AT_ONCE)
        try:
            if sys.stderr.isatty():
                await _show_progress(running)
            await trials.wait()
        except asyncio.CancelledError:
            await trials.stop(running.trial.id)
        return Report(running.trial, running.routers, sorted(running.verdicts, key=lambda verdict: verdict.row))

    try:
        with as_messages():
            report = with_studio(work)
    except Refused as refusal:
        if as_json:
            print_json({"total": 0, "passed": 0, "rows": [], "error": refusal.message})
        raise
    if as_json:
        print_json(report.as_json())
    else:
        click.echo("\n".join(map(_printable, _summary(report))))
    sys.exit(int(report.passed < report.trial.total))


async def _show_progress(running: "Running") -> None:
    while (trial := running.trial).status == "running":
        failed = trial.finished - trial.passed
        click.echo(f"\r{trial.finished:,} of {trial.total:,}, {failed:,} failed", err=True, nl=False)
        await asyncio.sleep(0.2)
    click.echo("\r\x1b[K", err=True, nl=False)


def _printable(line: str) -> str:
    """Control characters in a message or an answer must not steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in line)


def _summary(report: "Report") -> Iterator[str]:
    from flowloom.test_sets.report import percent
    from nodes_library.values import shorten

    for verdict in report.failed[:_MOST_FAILURES]:
        yield f"Row {verdict.row} failed: {shorten(verdict.input, 100) or '(empty message)'}"
        yield from (f"  {problem}" for problem in verdict.problems)
    if len(report.failed) > _MOST_FAILURES:
        yield f"… and {len(report.failed) - _MOST_FAILURES:,} more. --json lists every row."
    if report.failed:
        yield ""
    for matrix in report.matrices:
        yield f"Router '{matrix.router}': {matrix.right:,} of {matrix.counts.total():,} right"
        yield from _grid(matrix)
        yield ""
    yield from report.remarks
    trial = report.trial
    if trial.finished < trial.total:
        yield f"Stopped after {trial.finished:,} rows. {trial.error or ''}".strip()
    score = f"{report.passed:,} of {trial.total:,} passed ({percent(report.passed, trial.total)})"
    yield f"{score} in {trial.seconds:.1f} s; model calls: {report.model_calls:,}, tokens: {report.tokens:,}."


def _grid(matrix: "Matrix") -> Iterator[str]:
    from nodes_library.values import shorten

    rows, columns = matrix.axes(_MOST_LABELS)
    numbered = sum(len(label) + 2 for label in columns) > 70
    names = {label: f"{n:>2} " * numbered + shorten(label, 36) for n, label in enumerate(columns, 1)}
    grid = [["expected \\ went to", *(str(n) if numbered else label for n, label in enumerate(columns, 1))]]
    for row in columns if numbered else rows:
        grid.append([names[row], *(str(matrix.counts[row, column] or ".") for column in columns)])
    first, *widths = (max(map(_width, column)) for column in zip(*grid, strict=True))
    for label, *cells in grid:
        padded = (" " * (width + 2 - _width(cell)) + cell for cell, width in zip(cells, widths, strict=True))
        yield f"  {label}{' ' * (first - _width(label))}{''.join(padded)}"
    if len(columns) < len(matrix.labels):
        yield f"  These are the {len(columns)} most mixed up of {len(matrix.labels):,}. --json has them all."


def _width(text: str) -> int:
    return sum(1 + (east_asian_width(letter) in "WF") for letter in text)


COMMANDS = [test]
