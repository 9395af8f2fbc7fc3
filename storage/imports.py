"""Saves the flows and tools of one upload together, or none of them."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy.exc import IntegrityError

from storage.database import Database, StorageError
from storage.flows import FlowContent
from storage.tables import flows, named


def add_together(database: Database, new_flows: Mapping[str, FlowContent], new_tools: Mapping[str, Any]) -> None:
    try:
        with database.transaction() as connection:
            for flow_id, content in new_flows.items():
                connection.execute(flows.insert().values(id=flow_id, revision=1, **content.columns()))
            for name, data in new_tools.items():
                connection.execute(named.insert().values(kind="tool", name=name, value=data))
    except IntegrityError:
        raise StorageError("A tool of the same name was added meanwhile. Nothing was saved; try again.") from None
