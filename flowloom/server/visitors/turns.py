"""What a visitor is shown of a run: as it stands, and while it is going."""

import asyncio
import json
import time
from collections.abc import AsyncGenerator
from contextlib import suppress
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from flowloom.results import result_of
from flowloom.runner.events import Event
from flowloom.server.streams import event
from flowloom.server.visitors.markup import as_html
from flowloom.sharing.answer_steps import answer_steps
from flowloom.sharing.links import Links, Rules
from flowloom.sharing.visits import Visit
from flowloom.studio import USER_ERRORS, Studio
from nodes_library.documents.answers import in_words
from storage.runs import StoredRun

_SHORTEST_PAUSE = 0.04
_MOST_QUESTIONS = 10

templates = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters["html"] = as_html
templates.filters["editable"] = lambda value: (
    value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False, indent=2)
)


def turn_html(studio: Studio, visit: Visit, run: StoredRun) -> str:
    journal, rules = studio.history.journal(run.id), visit.link.rules
    program = studio.programs.pinned(run.snapshot)
    result = result_of(run, program, journal)
    said = []
    for entry in journal.entries.values():
        if "said" in entry.detail:
            said.append(("flow", in_words(entry.detail["said"])))
        elif entry.status == "done" and entry.detail.get("question", {}).get("kind") == "ask":
            said += [("flow", entry.detail["question"]["message"]), ("visitor", entry.output["value"] or "")]
    waiting = result.waiting if run.status == "waiting" else []
    theirs = [question for question in waiting if rules.lets_visitors_answer(question)]
    return templates.get_template("turn.html").render(
        run=run,
        said=said,
        answer=in_words(run.output),
        files=result.files,
        ask=next((question for question in theirs if question.kind == "ask"), None),
        approvals=[question for question in theirs if question.kind != "ask"][:_MOST_QUESTIONS],
        for_owner=len(theirs) < len(waiting),
        state=in_words(program.masking.hide(result.state)) if rules.show_details else None,
        error=run.error if rules.show_details else None,
    )


async def follow(studio: Studio, visit: Visit, run: StoredRun) -> AsyncGenerator[str, None]:
    """Events that may hold the whole `turn`, the answer's `writing` so far, and `steps` for the canvas."""

    def whole(visit: Visit) -> str:
        return turn_html(studio, visit, studio.history.run(run.id))

    def at_rest() -> str:
        # The link may have been revoked or changed meanwhile.
        return whole(Visit(studio.part(Links).opened_by(visit.link.token), visit.chat))

    keys = await asyncio.to_thread(lambda: answer_steps(studio.programs.pinned(run.snapshot)))
    pieces: list[str] = []
    with suppress(*USER_ERRORS):
        async for events in studio.runs.watch(run.id):
            began, news = time.monotonic(), _steps(events, visit.link.rules)
            if events[-1]["type"] == "end":
                yield event({**news, "turn": await asyncio.to_thread(at_rest), "ended": True})
                return
            if any(each["type"] == "reply" for each in events):
                news["turn"] = await asyncio.to_thread(whole, visit)
            written = [each for each in events if each["type"] in ("token", "restart") and each["key"] in keys]
            for each in written:
                if each["type"] == "restart":
                    pieces.clear()
                else:
                    pieces.append(each["text"])
            if written or "turn" in news:
                news["writing"] = await asyncio.to_thread(as_html, "".join(pieces))
            if news:
                yield event(news)
            if written or "turn" in news:
                # The whole text is formatted each time, so the longer that takes, the less often it is done.
                await asyncio.sleep(max(_SHORTEST_PAUSE, 10 * (time.monotonic() - began)))


def _steps(events: list[Event], rules: Rules) -> dict[str, Any]:
    drawn = [each for each in events if each["type"] in ("step", "end")] if rules.show_canvas else []
    return {"steps": drawn if rules.show_details else list(map(_bare, drawn))} if drawn else {}


def _bare(step: Event) -> Event:
    route = {"route": {"picked": step["route"]["picked"]}} if "route" in step else {}
    return {name: step[name] for name in ("type", "step", "status", "seconds") if name in step} | route
