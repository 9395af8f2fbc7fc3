"""Saved flows in a real database."""

import pytest

from flowloom.flows import Flows
from flowloom.key_safe import KeySafe
from flowloom.toolbox import Toolbox
from flowloom.vault import Vault
from storage.database import Database
from storage.flows import FlowStore
from storage.named import NamedStore


@pytest.fixture
def flows(tmp_path):
    database = Database(f"sqlite:///{tmp_path / 'flows.db'}")
    return Flows(FlowStore(database), Toolbox(NamedStore(database, "tool")), KeySafe(Vault(tmp_path / "secret.key")))
