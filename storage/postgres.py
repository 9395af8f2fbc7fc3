"""What PostgreSQL needs in order to behave as SQLite does for the stores."""

from copy import copy
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.types.string import StrDumperUnknown, TextLoader
from sqlalchemy import URL, Engine, create_engine, event
from sqlalchemy.dialects.sqlite.dml import OnConflictDoNothing, OnConflictDoUpdate
from sqlalchemy.ext.compiler import compiles

_ESCAPE = "\uffff"
"""PostgreSQL's text cannot hold NUL, so that is stored behind this, which Unicode sets aside for such uses."""

_CLIENT = {"connect_timeout": 10, "keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 3}
_SESSION = {
    # A process that freezes or vanishes must not keep its locks.
    "idle_in_transaction_session_timeout": "10s",
    "tcp_keepalives_idle": 10,
    "tcp_keepalives_interval": 5,
    "tcp_keepalives_count": 3,
}


def engine(url: URL, lock_seconds: float) -> Engine:
    query: dict[str, Any] = {name: str(value) for name, value in _CLIENT.items()} | dict(url.query)
    url = url.set(drivername="postgresql+psycopg", query=query | {"client_encoding": "utf8"})
    made = create_engine(url, hide_parameters=True, pool_pre_ping=True, pool_size=4, max_overflow=16, pool_timeout=None)

    @event.listens_for(made, "connect")
    def tune(connection: psycopg.Connection, _: Any) -> None:
        connection.adapters.register_dumper(str, _Escaping)
        for kind in ("text", "varchar"):
            connection.adapters.register_loader(kind, _Unescaping)
        for name, value in (_SESSION | {"lock_timeout": int(lock_seconds * 1000)}).items():
            connection.execute("SELECT set_config(%s, %s, false)", [name, str(value)])
        connection.commit()

    return made


def connection_settings(engine: Engine) -> dict[str, Any]:
    """The arguments with which psycopg reaches the engine's database."""
    _, settings = engine.dialect.create_connect_args(engine.url)
    return {name: value for name, value in settings.items() if name != "context"}


class _Escaping(StrDumperUnknown):
    def dump(self, obj: str) -> Buffer | None:
        return super().dump(obj.replace(_ESCAPE, f"{_ESCAPE}1").replace("\0", f"{_ESCAPE}0"))


class _Unescaping(TextLoader):
    def load(self, data: Buffer) -> str:
        return str(data, "utf-8").replace(f"{_ESCAPE}0", "\0").replace(f"{_ESCAPE}1", _ESCAPE)


@compiles(OnConflictDoNothing, "postgresql")
@compiles(OnConflictDoUpdate, "postgresql")
def _on_conflict(clause: Any, compiler: Any, **options: Any) -> Any:
    """SQLite's ON CONFLICT is PostgreSQL's without the option of naming a constraint."""
    clause = copy(clause)
    clause.constraint_target = None
    return getattr(compiler, f"visit_{clause.__visit_name__}")(clause, **options)
