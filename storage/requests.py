"""Stores a chat's model requests without the messages that the turn before has sent too.

A step with memory sends the same earlier turns again and again. Its entry keeps what is new, and says which stretch
of the step's last request goes in between.
"""

import json
from collections.abc import Callable
from difflib import SequenceMatcher
from typing import Any

from sqlalchemy import Connection, bindparam, select

from storage.tables import journal, runs

Detail = dict[str, Any]
Find = Callable[[str, str, str], Detail | None]
"""Gives the detail of the entry with this run, key and part."""

_SHARED = "shared"
_FEWEST = 4
"""A shorter stretch takes no more room than the note of it."""
_FURTHEST = 30
"""How many turns back a message is looked for. A step remembers fewer."""
_REMOVED = {"role": "user", "content": "(This message is from an old run, which has been removed.)"}

_EARLIER = select(runs.c.id, runs.c.started).filter_by(flow=bindparam("flow"), chat=bindparam("chat"))
_TURNS = _EARLIER.where(runs.c.started < bindparam("now")).order_by(runs.c.started.desc()).limit(_FURTHEST).subquery()
_DONE = select(journal.c.run, journal.c.detail).filter_by(key=bindparam("key"), part=bindparam("part"), status="done")
_SAME_STEP = _DONE.join(_TURNS, _TURNS.c.id == journal.c.run).order_by(_TURNS.c.started.desc())


def messages_field(request: dict[str, Any]) -> str:
    """OpenAI's Responses API has another name for them."""
    return "messages" if "messages" in request else "input"


def _messages(detail: Detail) -> list[Any]:
    request = detail.get("request")
    messages = request.get(messages_field(request)) if isinstance(request, dict) else None
    return messages if isinstance(messages, list) else []


def _with(request: dict[str, Any], messages: list[Any]) -> dict[str, Any]:
    return request | {messages_field(request): messages}


def may_share(detail: Detail) -> bool:
    return len(_messages(detail)) > _FEWEST and _SHARED not in detail


def shortened(connection: Connection, flow: str, chat: str, started: float, entry: dict[str, Any]) -> Detail:
    """The entry's detail as it is stored."""
    detail: Detail = entry["detail"]
    place = {"key": entry["key"], "part": entry["part"]}
    rows = connection.execute(_SAME_STEP, {"flow": flow, "chat": chat, "now": started, **place})
    earlier = {(run, *place.values()): each for run, each in rows}
    if not earlier:
        return detail
    last, messages = next(iter(earlier)), _messages(detail)
    before = _all_messages(earlier[last], lambda *which: earlier.get(which), _FURTHEST - 1)
    matcher = SequenceMatcher(None, [*map(json.dumps, before)], [*map(json.dumps, messages)], autojunk=False)
    start, at, count = matcher.find_longest_match()
    if count < _FEWEST:
        return detail
    shared = {"entry": last, "start": start, "count": count, "at": at}
    return detail | {"request": _with(detail["request"], messages[:at] + messages[at + count :]), _SHARED: shared}


def whole_request(connection: Connection, detail: Detail) -> dict[str, Any]:
    def find(run: str, key: str, part: str) -> Detail | None:
        found: Detail | None = connection.scalar(select(journal.c.detail).filter_by(run=run, key=key, part=part))
        return found

    return _with(detail["request"], _all_messages(detail, find, _FURTHEST))


def _all_messages(detail: Detail, find: Find, turns: int) -> list[Any]:
    own = _messages(detail)
    if not (shared := detail.get(_SHARED)):
        return own
    start, count, at = shared["start"], shared["count"], shared["at"]
    before = find(*shared["entry"]) if turns else None
    stretch = _all_messages(before, find, turns - 1)[start : start + count] if before else [_REMOVED] * count
    return [*own[:at], *stretch, *own[at:]]
