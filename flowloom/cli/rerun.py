"""`flowloom rerun`."""

import json
from typing import TYPE_CHECKING, Any

import click

from flowloom.cli.common import Refused, find_flow
from flowloom.cli.running import json_option, report

if TYPE_CHECKING:
    from flowloom.studio import Studio


@click.command()
@click.argument("run_id", metavar="RUN")
@click.argument("step")
@click.option("--output", metavar="TEXT", help="What STEP gives in place of running.")
@click.option("--output-json", metavar="JSON", help="The same, for a number, list or object.")
@click.option("--alone", is_flag=True, help="Run only STEP, and nothing after it.")
@click.option("--fresh", is_flag=True, help="If STEP has changed, also run its other items and earlier rounds again.")
@json_option
def rerun(
    run_id: str, step: str, output: str | None, output_json: str | None, alone: bool, fresh: bool, as_json: bool
) -> None:
    """Run RUN again from STEP, as a new run of the flow as it is now.

    Other steps are reused unless their settings or inputs have changed. STEP is an id, or one item or round of it, as
    in 'polish[3]/draft'.
    """
    from flowloom.debugging.reruns import NOTHING, Reruns

    def edited() -> Any:
        if (output is not None) + (output_json is not None) + alone > 1:
            raise Refused("Use only one of --output, --output-json and --alone.")
        try:
            return json.loads(output_json) if output_json is not None else NOTHING if output is None else output
        except (ValueError, RecursionError) as error:
            raise Refused(f"--output-json is not JSON: {error}. For plain text, use --output.") from None

    async def start(studio: "Studio") -> str:
        value, flow = edited(), studio.history.run(run_id).flow
        found = find_flow(studio, flow.removeprefix("file:"))
        found.refuse_problems(studio)
        reruns = studio.part(Reruns)
        if alone:
            return await reruns.try_step(run_id, step, document=found.document)
        return await reruns.rerun(run_id, step, output=value, keep_laps=not fresh, document=found.document)

    report(start, as_json)


COMMANDS = [rerun]
