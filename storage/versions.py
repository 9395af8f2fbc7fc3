"""A flow's earlier versions. Most are stored as their difference from an earlier whole copy."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from time import time
from typing import Any

import zstandard
from sqlalchemy import Connection, bindparam, func, select

from storage.database import Database, upsert
from storage.tables import flows
from storage.tables.versions import drafts, versions

PAUSE_SECONDS = 3 * 60
"""A rest of this length ends a burst of work."""
LONGEST_BURST_SECONDS = 15 * 60
FIRST = "As first saved"

Seal = Callable[[dict[str, Any]], dict[str, Any]]
"""Gives a flow in the form in which it is stored. A version's digest is that of the flow itself."""

_OF_FLOW = versions.c.flow == bindparam("id")
_NEWEST_FIRST = versions.c.number.desc()
_LAST_KEPT = select(versions.c.kept).where(_OF_FLOW).order_by(_NEWEST_FIRST).limit(1).scalar_subquery()
_TIMES = select(flows.c.updated, _LAST_KEPT).where(flows.c.id == bindparam("id"))
_CONTENT = select(versions.c.base, versions.c.content).where(_OF_FLOW, versions.c.number == bindparam("number"))


@dataclass(frozen=True)
class Version:
    number: int
    """Counts from 1 within its flow."""
    name: str
    reason: str
    saved: float
    steps: int
    digest: str


def digest_of(document: dict[str, Any]) -> str:
    return sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()[:32]


def keep_if_due(connection: Connection, flow_id: str, seal: Seal) -> None:
    """Call before saving over a flow, with its row locked: keeps what a finished burst of work left."""
    updated, kept = connection.execute(_TIMES, {"id": flow_id}).one()
    now = time()
    if kept is None or now - updated >= PAUSE_SECONDS or now - kept >= LONGEST_BURST_SECONDS:
        _keep_current(connection, flow_id, "", seal)


class VersionStore:
    def __init__(self, database: Database) -> None:
        self.database = database

    def keep(self, flow_id: str, reason: str, seal: Seal) -> int | None:
        """Keep the flow as it is saved now, and return the version's number. None if there is no such flow."""
        with self.database.transaction() as connection:
            return _keep_current(connection, flow_id, reason, seal) if _lock(connection, flow_id) else None

    def keep_aside(self, flow_id: str, document: dict[str, Any], steps: int, reason: str, seal: Seal) -> None:
        """Keep a document that the flow never became."""
        with self.database.transaction() as connection:
            if _lock(connection, flow_id):
                _keep(connection, flow_id, document, steps, time(), reason, seal)

    def list(self, flow_id: str, *, most: int | None = None, named: bool = False) -> list[Version]:
        """Newest first."""
        query = select(*(versions.c[name] for name in Version.__dataclass_fields__)).where(_OF_FLOW)
        query = (query.where(versions.c.name != "") if named else query).order_by(_NEWEST_FIRST).limit(most)
        with self.database.transaction() as connection:
            return [Version(*row) for row in connection.execute(query, {"id": flow_id})]

    def document(self, flow_id: str, number: int) -> dict[str, Any] | None:
        with self.database.transaction() as connection:
            content = _read(connection, flow_id, number)
        return None if content is None else dict(json.loads(content))

    def rewrite(self, flow_id: str, seal: Seal) -> None:
        """Put each version through `seal`. Numbers, names and times stay."""
        with self.database.transaction() as connection:
            _lock(connection, flow_id)
            rows = connection.execute(select(versions).where(_OF_FLOW).order_by(versions.c.number), {"id": flow_id})
            old_base = new_base = None
            for row in rows.all():
                if whole := row.base == row.number:
                    old_base = new_base = None
                was = _unpack(row.content, old_base)
                content = json.dumps(seal(json.loads(was))).encode()
                change = versions.update().filter_by(flow=flow_id, number=row.number)
                connection.execute(change.values(content=_pack(content, new_base)))
                if whole:
                    old_base, new_base = was, content

    def flows(self) -> Sequence[str]:
        """Those that have versions."""
        with self.database.transaction() as connection:
            return connection.scalars(select(versions.c.flow).distinct()).all()

    def set_name(self, flow_id: str, number: int, name: str) -> None:
        which = versions.update().where(versions.c.flow == flow_id, versions.c.number == number)
        with self.database.transaction() as connection:
            connection.execute(which.values(name=name))

    def draft(self, flow_id: str) -> tuple[str, dict[str, Any]] | None:
        """The flow's unfinished text, with the document that it started from."""
        with self.database.transaction() as connection:
            row = connection.execute(select(drafts).where(drafts.c.flow == flow_id)).first()
        return (row.text, row.base) if row else None

    def put_draft(self, flow_id: str, text: str, base: dict[str, Any]) -> None:
        with self.database.transaction() as connection:
            if _lock(connection, flow_id):
                connection.execute(upsert(drafts), {"flow": flow_id, "text": text, "base": base})

    def drop_draft(self, flow_id: str, text: str) -> None:
        """Another tab's text stays."""
        with self.database.transaction() as connection:
            connection.execute(drafts.delete().where(drafts.c.flow == flow_id, drafts.c.text == text))


def _lock(connection: Connection, flow_id: str) -> bool:
    return bool(connection.execute(flows.update().where(flows.c.id == flow_id).values(steps=flows.c.steps)).rowcount)


def _keep_current(connection: Connection, flow_id: str, reason: str, seal: Seal) -> int:
    flow = connection.execute(select(flows).where(flows.c.id == flow_id)).one()
    reason = FIRST if flow.revision == 1 else reason
    return _keep(connection, flow_id, flow.document, flow.steps, flow.updated, reason, seal)


def _keep(
    connection: Connection, flow_id: str, document: dict[str, Any], steps: int, saved: float, reason: str, seal: Seal
) -> int:
    newest = select(versions.c.number, versions.c.base, versions.c.digest).where(_OF_FLOW).order_by(_NEWEST_FIRST)
    last = connection.execute(newest.limit(1), {"id": flow_id}).first()
    digest = digest_of(document)
    if last and last.digest == digest:
        same = versions.update().where(versions.c.flow == flow_id, versions.c.number == last.number)
        connection.execute(same.values(kept=time()))
        return int(last.number)
    number = last.number + 1 if last else 1
    base = last.base if last and _worth_reusing(connection, flow_id, last.base) else number
    content = _pack(json.dumps(seal(document)).encode(), _read(connection, flow_id, base))
    facts = {"reason": reason, "saved": saved, "kept": time(), "steps": steps, "digest": digest}
    connection.execute(
        versions.insert().values(flow=flow_id, number=number, name="", base=base, content=content, **facts)
    )
    return number


def _worth_reusing(connection: Connection, flow_id: str, base: int) -> bool:
    """Differences grow as a flow drifts from its whole copy. Once they together outweigh it, a new one pays."""
    size = func.length(versions.c.content)
    whole, *differences = connection.scalars(
        select(size).where(_OF_FLOW, versions.c.number >= base).order_by(versions.c.number), {"id": flow_id}
    )
    return bool(sum(differences) < whole)


def _read(connection: Connection, flow_id: str, number: int) -> bytes | None:
    row = connection.execute(_CONTENT, {"id": flow_id, "number": number}).first()
    if row is None:
        return None
    base = None if row.base == number else _read(connection, flow_id, row.base)
    return _unpack(row.content, base)


def _unpack(content: bytes, base: bytes | None) -> bytes:
    return zstandard.ZstdDecompressor(_dictionary(base)).decompress(content)


def _pack(content: bytes, base: bytes | None) -> bytes:
    # The window and the table of matches must span the whole base, or only its end is matched.
    bits = max(16, (len(content) + len(base or b"")).bit_length())
    options = zstandard.ZstdCompressionParameters.from_level(6, window_log=bits, hash_log=bits - 2, chain_log=bits - 2)
    return zstandard.ZstdCompressor(dict_data=_dictionary(base), compression_params=options).compress(content)


def _dictionary(base: bytes | None) -> zstandard.ZstdCompressionDict | None:
    return zstandard.ZstdCompressionDict(base, zstandard.DICT_TYPE_RAWCONTENT) if base else None
